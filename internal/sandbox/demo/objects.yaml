apiVersion: apps.cozystack.io/v1alpha1
kind: Tenant
metadata: {name: acme, namespace: tenant-root}
spec:
  billing: {name: Acme Ltd, reference: PO-1042, discountPercent: 10}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Tenant
metadata: {name: globex, namespace: tenant-root}
spec:
  billing: {name: Globex Inc}
---
apiVersion: chandler.io/v1alpha1
kind: PriceList
metadata: {name: default}
spec:
  currency: EUR
  provider: Demonstration
  prices:
  - {resourceType: vCPUHours, price: "0.02"}
  - {resourceType: vCPUHours, kind: postgres, price: "0.035"}
  - {resourceType: MemoryGiBHours, price: "0.004"}
  - {resourceType: EphemeralStorageGiBHours, price: "0"}
  - {resourceType: PersistentVolumeGBHours, price: "0.0001"}
  - {resourceType: LoadBalancerHours, price: "0.005"}
  - {resourceType: IPAddressHours, price: "0"}
  - {resourceType: LifetimeHours, price: "0"}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Tenant
metadata: {name: dev, namespace: tenant-acme}
spec: {}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Postgres
metadata: {name: orders, namespace: tenant-acme}
spec:
  replicas: 2
  size: 10Gi
  users: [{name: shop}]
  databases: [{name: orders, owner: shop}]
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Redis
metadata: {name: sessions, namespace: tenant-acme}
spec: {replicas: 2}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Postgres
metadata: {name: ledger, namespace: tenant-globex}
spec: {replicas: 1, size: 50Gi}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Postgres
metadata: {name: staging, namespace: tenant-acme-dev}
spec: {replicas: 1, size: 5Gi}
