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
    - <<: *version
      scale: {specReplicasPath: .spec.replicas}
      schema:
        type: object
        description: A PostgreSQL primary with streaming read replicas. It fails over only with highAvailability.
        default: {}
        x-kubernetes-validations:
        - rule: >-
            !has(self.databases) || self.databases.all(d,
            d.owner == 'app' || has(self.users) && self.users.exists(u, u.name == d.owner))
          message: each owner must be app or one of spec.users
          fieldPath: .databases
        - *externalNeedsAllowFrom
        - rule: "!self.highAvailability || self.replicas >= 2"
          message: highAvailability needs at least 2
          fieldPath: .replicas
        - rule: "!self.highAvailability || !self.keepVolume"
          message: the operator's volumes cannot be kept; with highAvailability, take a backup or set protected
          fieldPath: .keepVolume
        - rule: "!self.highAvailability || !has(self.users) || self.users.all(u, u.name != 'streaming_replica' && !u.name.startsWith('cnpg_'))"
          message: with highAvailability, streaming_replica and names that start with cnpg_ are reserved
          fieldPath: .users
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
            enum: ["15", "16", "17", "18"]
            x-kubernetes-validations:
            - {rule: self == oldSelf, message: the major version cannot change}
          highAvailability:
            type: boolean
            description: Replicate synchronously, and promote a replica when the primary fails. It cannot change.
            default: false
            x-kubernetes-validations:
            - {rule: self == oldSelf, message: highAvailability cannot change; restore a backup into a new Postgres}
          size: *size
          storageClass: *storageClass
          keepVolume:
            type: boolean
            description: >-
              Keep the primary's volume when this Postgres is deleted.
              The volume is still billed, and a new Postgres of the same name takes it up if it sets this too.
            default: false
          resources:
            <<: *resources
            properties:
              cpu: *cpu
              memory: {<<: *memory256, description: "Memory, at least 256Mi. A quarter of it becomes shared buffers."}
          users:
            <<: *userList
            items:
              type: object
              required: [name]
              properties:
                name:
                  <<: *userName
                  x-kubernetes-validations:
                  - *isName
                  - rule: "!self.startsWith('pg_') && !(self in ['app', 'postgres', 'replicator', 'public', 'none'])"
                    message: this name is reserved
          databases:
            <<: *namedList
            description: Databases besides app. One that is removed from the list keeps its data.
            items:
              type: object
              required: [name]
              properties:
                name:
                  type: string
                  description: Name of the database, in lower-case letters, digits and underscores.
                  maxLength: 63
                  x-kubernetes-validations:
                  - *isName
                  - rule: "!self.startsWith('pg_') && !(self in ['app', 'postgres', 'template0', 'template1'])"
                    message: this name is reserved
                owner:
                  type: string
                  description: The user who owns the database. Nobody else may connect until the owner grants it.
                  default: app
                  maxLength: 63
          external: *externalForcesTLS
          allowFrom: *allowFrom
          externalNames: *externalNames
  release:
    prefix: postgres-
    keepFields: [keepVolume]
    chart:
      name: postgres
      version: 1.3.0
      allowedVersions: 1.0.0 || 1.1.0 || 1.2.0 || 1.3.0
      sourceRef: *source
  requires:
  - resource: clusters.postgresql.cnpg.io
    when: self.highAvailability
    message: highAvailability needs the CloudNativePG operator, which your provider has not installed
  - chartVersions: ">=1.3.0"
    when: self.highAvailability || self.external
    message: earlier charts have neither highAvailability nor external
  - chartVersions: ">=1.3.0"
    when: "!self.size.matches('^[0-9]+[MGT]i$') || !self.resources.memory.matches('^[0-9]+[MGT]i$')"
    message: earlier charts take size and memory only as whole numbers of Mi, Gi or Ti
  reserves:
  - {<<: *serverReserves, type: primary, loadBalancers: *loadBalancers}
  - {<<: *serverReserves, type: replica, count: self.replicas - 1}
  - {type: provisioner, count: "self.highAvailability ? 1 : 0", cpu: "'10m'", memory: "'32Mi'"}
  secrets: *secrets
  services:
    include:
    - resourceNames: ["{{ .release }}-rw", "{{ .release }}-ro", "{{ .release }}-external"]
  dashboard:
    category: Databases
    singular: PostgreSQL
    plural: PostgreSQL
    description: A relational database with streaming read replicas
    tags: [database, sql]
    weight: 10
    icon: !base64 icon.svg
    connect:
      forward: "15432:5432"
      command: PGPASSWORD="$POSTGRES_PASSWORD" psql -h 127.0.0.1 -p 15432 -U "$POSTGRES_USERNAME" "$POSTGRES_DATABASE"
    keysOrder:
    - [spec, replicas]
    - [spec, version]
    - [spec, highAvailability]
    - [spec, size]
    - [spec, resources]
    - [spec, users]
    - [spec, databases]
    - [spec, storageClass]
    - [spec, keepVolume]
  operations:
    rotate: {stamp: rotatedAt}
    restart: {stamp: restartedAt, when: self.highAvailability}
    pause: {values: {paused: true}, when: self.highAvailability}
    # The commands are here and not in the chart, so that they work in the pods of every chart version.
    backup:
      type: primary
      container: postgres
      dump: [bash, -c, !text backup/dump.sh]
      restore: [bash, -c, !text backup/restore.sh]
