apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: postgres
spec:
  application:
    kind: Postgres
    singular: postgres
    plural: postgreses
    shortNames: [pg]
    versions:
    - name: v1alpha1
      served: true
      storage: true
      scale: {specReplicasPath: .spec.replicas}
      schema:
        type: object
        description: A PostgreSQL primary with streaming read replicas. There is no automatic failover.
        default: {}
        x-kubernetes-validations:
        - rule: >-
            !has(self.databases) || self.databases.all(d,
            d.owner == 'app' || has(self.users) && self.users.exists(u, u.name == d.owner))
          message: each owner must be app or one of spec.users
          fieldPath: .databases
        properties:
          replicas:
            type: integer
            description: Number of servers. One is the primary, and the others are read replicas.
            default: 2
            minimum: 1
            maximum: 10
          version:
            type: string
            description: Major version of PostgreSQL. It cannot change.
            default: "17"
            enum: ["15", "16", "17"]
            x-kubernetes-validations:
            - {rule: self == oldSelf, message: the major version cannot change}
          size:
            type: string
            description: Size of each server's volume, in Gi or Ti. It can grow if the storage class allows, and cannot shrink.
            default: 10Gi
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
          keepVolume:
            type: boolean
            description: >-
              Keep the primary's volume when this Postgres is deleted.
              The volume is still billed, and a new Postgres of the same name takes it up if it sets this too.
            default: false
          resources:
            type: object
            description: What each server reserves, and the most it may use.
            default: {}
            properties:
              cpu:
                x-kubernetes-int-or-string: true
                description: Cores, such as 2 or 500m.
                default: 500m
                minimum: 1
                pattern: ^([1-9][0-9]{1,5}m|[1-9][0-9]{0,2}(\.[0-9]{1,3})?|0\.[1-9][0-9]{0,2})$
              memory:
                type: string
                description: Memory in Mi or Gi, at least 256Mi. A quarter of it becomes shared buffers.
                default: 512Mi
                maxLength: 8
                pattern: ^[1-9][0-9]{0,5}[MG]i$
                x-kubernetes-validations:
                - rule: "!isQuantity(self) || !quantity(self).isLessThan(quantity('256Mi'))"
                  message: must be at least 256Mi
          users:
            type: array
            description: Users besides app. Each gets a generated password. One who is removed can no longer sign in.
            maxItems: 100
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [name]
            items:
              type: object
              required: [name]
              properties:
                name:
                  type: string
                  description: Name of the user, in lower-case letters, digits and underscores.
                  maxLength: 63
                  pattern: ^[a-z][a-z0-9_]*$
                  x-kubernetes-validations:
                  - rule: "!self.startsWith('pg_') && !(self in ['app', 'postgres', 'replicator', 'public', 'none'])"
                    message: this name is reserved
          databases:
            type: array
            description: Databases besides app. One that is removed from the list keeps its data.
            maxItems: 100
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [name]
            items:
              type: object
              required: [name]
              properties:
                name:
                  type: string
                  description: Name of the database, in lower-case letters, digits and underscores.
                  maxLength: 63
                  pattern: ^[a-z][a-z0-9_]*$
                  x-kubernetes-validations:
                  - rule: "!self.startsWith('pg_') && !(self in ['app', 'postgres', 'template0', 'template1'])"
                    message: this name is reserved
                owner:
                  type: string
                  description: The user who owns the database. Nobody else may connect until the owner grants it.
                  default: app
                  maxLength: 63
  release:
    prefix: postgres-
    keepFields: [keepVolume]
    chart:
      name: postgres
      version: 1.1.0
      allowedVersions: 1.0.0 || 1.1.0
      sourceRef: {kind: HelmRepository, name: chandler-catalog}
  reserves:
  - type: primary
    cpu: self.resources.cpu
    memory: self.resources.memory
    storage: self.size
    storageClass: self.storageClass
  - type: replica
    count: self.replicas - 1
    cpu: self.resources.cpu
    memory: self.resources.memory
    storage: self.size
    storageClass: self.storageClass
  secrets:
    include:
    - resourceNames: ["{{ .release }}-credentials"]
  services:
    include:
    - resourceNames: ["{{ .release }}-rw", "{{ .release }}-ro"]
  dashboard:
    category: Databases
    singular: PostgreSQL
    plural: PostgreSQL
    description: A relational database with streaming read replicas
    tags: [database, sql]
    weight: 10
    icon: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTQiIGZpbGw9IiMyZjVkOGEiLz48ZyBmaWxsPSJub25lIiBzdHJva2U9IiNmZmYiIHN0cm9rZS13aWR0aD0iMyI+PGVsbGlwc2UgY3g9IjMyIiBjeT0iMTkiIHJ4PSIxNSIgcnk9IjYiLz48cGF0aCBkPSJNMTcgMTl2MjZjMCA4IDMwIDggMzAgMFYxOU0xNyAzMmMwIDggMzAgOCAzMCAwIi8+PC9nPjwvc3ZnPg==
    keysOrder:
    - [spec, replicas]
    - [spec, version]
    - [spec, size]
    - [spec, resources]
    - [spec, users]
    - [spec, databases]
    - [spec, storageClass]
    - [spec, keepVolume]
