apiVersion: apps.cozystack.io/v1alpha1
kind: Postgres
metadata:
  name: db
spec:
  replicas: 2
  size: 10Gi
  users:
  - name: shop
  databases:
  - name: orders
    owner: shop
