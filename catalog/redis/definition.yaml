apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: redis
spec:
  application:
    kind: Redis
    singular: redis
    plural: redises
    versions:
    - name: v1alpha1
      served: true
      storage: true
      scale: {specReplicasPath: .spec.replicas}
      schema:
        type: object
        description: Redis servers with three sentinels that replace a failed master. Clients find the master through Sentinel.
        default: {}
        properties:
          replicas:
            type: integer
            description: Number of servers, the master included. Failover takes at least two.
            default: 2
            minimum: 1
            maximum: 10
          size:
            type: string
            description: Size of each server's volume, in Gi or Ti. It can grow if the storage class allows, and cannot shrink.
            default: 2Gi
            maxLength: 8
            pattern: ^[1-9][0-9]{0,5}[GT]i$
            x-kubernetes-validations:
            - rule: "!isQuantity(self) || !isQuantity(oldSelf) || !quantity(self).isLessThan(quantity(oldSelf))"
              message: storage cannot shrink
          storageClass:
            type: string
            description: Storage class of the volumes. Empty means the cluster's default. It cannot change.
            default: ""
            maxLength: 253
            pattern: ^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$
            x-kubernetes-validations:
            - {rule: self == oldSelf, message: the storage class cannot change}
          eviction:
            type: string
            description: Which keys to drop when memory is full. With noeviction, writes fail instead.
            default: noeviction
            enum: [noeviction, allkeys-lru, allkeys-lfu, volatile-lru, volatile-lfu, volatile-ttl]
          resources:
            type: object
            description: What each server reserves, and the most it may use.
            default: {}
            properties:
              cpu:
                x-kubernetes-int-or-string: true
                description: Cores, such as 1 or 250m.
                default: 250m
                minimum: 1
                pattern: ^([1-9][0-9]{1,5}m|[1-9][0-9]{0,2}(\.[0-9]{1,3})?|0\.[1-9][0-9]{0,2})$
              memory:
                type: string
                description: Memory in Mi or Gi, at least 64Mi. Data may fill 60% of it.
                default: 256Mi
                maxLength: 8
                pattern: ^[1-9][0-9]{0,5}[MG]i$
                x-kubernetes-validations:
                - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('64Mi'))"
                  message: must be at least 64Mi
  release:
    prefix: redis-
    chart:
      name: redis
      version: 1.1.0
      allowedVersions: 1.0.0 || 1.1.0
      sourceRef: {kind: HelmRepository, name: chandler-catalog}
  reserves:
  - type: replica
    count: self.replicas
    cpu: self.resources.cpu
    memory: self.resources.memory
    storage: self.size
    storageClass: self.storageClass
  - type: sentinel
    count: "3"
    cpu: "'50m'"
    memory: "'64Mi'"
    storage: "'1Gi'"
    storageClass: self.storageClass
  secrets:
    include:
    - resourceNames: ["{{ .release }}-credentials"]
  services:
    include:
    - resourceNames: ["{{ .release }}-sentinel"]
  dashboard:
    category: Databases
    singular: Redis
    plural: Redis
    description: An in-memory key-value store with automatic failover
    tags: [database, cache]
    weight: 20
    icon: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTQiIGZpbGw9IiNiMDQxM2UiLz48ZyBmaWxsPSJub25lIiBzdHJva2U9IiNmZmYiIHN0cm9rZS13aWR0aD0iMyIgc3Ryb2tlLWxpbmVqb2luPSJyb3VuZCI+PHBhdGggZD0iTTM2IDExIDE4IDM2aDEybC0yIDE3IDE4LTI1SDM0eiIvPjwvZz48L3N2Zz4=
    keysOrder:
    - [spec, replicas]
    - [spec, resources]
    - [spec, size]
    - [spec, eviction]
    - [spec, storageClass]
