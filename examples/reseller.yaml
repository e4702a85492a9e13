apiVersion: apps.cozystack.io/v1alpha1
kind: Tenant
metadata:
  name: agency
  namespace: tenant-root
spec:
  quota:
    cpu: 16
    memory: 32Gi
  subTenants:
    max: 20
