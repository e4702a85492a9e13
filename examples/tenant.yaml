apiVersion: apps.cozystack.io/v1alpha1
kind: Tenant
metadata:
  name: acme
  namespace: tenant-root
spec:
  quota:
    cpu: 16
    memory: 32Gi
    storage: 500Gi
