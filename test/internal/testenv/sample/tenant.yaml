# What the tenant orders. OWNER stands for the UID of its Postgres.
apiVersion: apps.cozystack.io/v1alpha1
kind: Redis
metadata:
  name: cache
  labels: {team: shop}
  annotations: {example.com/note: "<kept as it is>"}
  finalizers: [example.com/hold]
  ownerReferences:
  - {apiVersion: apps.cozystack.io/v1alpha1, kind: Postgres, name: db, uid: OWNER}
spec: {replicas: 1, eviction: allkeys-lru}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Redis
metadata:
  name: pinned
appVersion: 1.0.0
spec: {replicas: 1}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Queue
metadata:
  name: mail
  ownerReferences:
  - {apiVersion: apps.cozystack.io/v1alpha1, kind: Postgres, name: db, uid: OWNER}
spec: {size: 2Gi}
---
# The stored version has no field for the class.
apiVersion: apps.cozystack.io/v1
kind: Queue
metadata:
  name: orders
spec:
  storage: {size: 10Gi, class: fast}
---
apiVersion: example.com/v1
kind: CronTab
metadata:
  name: nightly
spec: {schedule: "0 3 * * *"}
