apiVersion: apps.cozystack.io/v1beta1
kind: Queue
metadata:
  name: orders
  namespace: tenant-root
spec:
  size: 10Gi
  ha: true
---
apiVersion: apps.cozystack.io/v1beta1
kind: Queue
metadata:
  name: mail
  namespace: tenant-root
spec:
  size: 2Gi
