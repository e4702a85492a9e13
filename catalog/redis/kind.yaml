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
    - <<: *version
      scale: {specReplicasPath: .spec.replicas}
      schema:
        type: object
        description: Redis servers with three sentinels that replace a failed master, and one address that follows it.
        default: {}
        x-kubernetes-validations: [*externalNeedsAllowFrom]
        properties:
          replicas:
            type: integer
            description: Number of servers, the master included. Failover takes at least two.
            default: 2
            minimum: 1
            maximum: 10
          size: {<<: *size, default: 2Gi}
          sentinelSize: {<<: *size, default: 1Gi, description: Size of each sentinel's volume. The platform fixes it.}
          storageClass: *storageClass
          eviction:
            type: string
            description: Which keys to drop when memory is full. With noeviction, writes fail instead.
            default: noeviction
            enum: [noeviction, allkeys-lru, allkeys-lfu, volatile-lru, volatile-lfu, volatile-ttl]
          resources:
            <<: *resources
            properties:
              cpu: {<<: *cpu, default: 250m}
              memory: {<<: *memory64, description: "Memory, at least 64Mi. Data may fill 60% of it."}
          external: *external
          allowFrom: *allowFrom
          externalNames: *externalNames
  release:
    prefix: redis-
    chart:
      name: redis
      version: 1.3.0
      allowedVersions: 1.0.0 || 1.1.0 || 1.2.0 || 1.3.0
      sourceRef: *source
    values: {sentinelSize: 1Gi}
  requires:
  - {chartVersions: ">=1.3.0", when: self.external, message: earlier charts do not have external}
  - chartVersions: ">=1.3.0"
    when: "!self.resources.memory.matches('^[0-9]+[MG]i$')"
    message: earlier charts take memory only as a whole number of Mi or Gi
  reserves:
  - {<<: *serverReserves, type: replica, count: self.replicas}
  - type: sentinel
    count: "3"
    cpu: "'50m'"
    memory: "'64Mi'"
    storage: "has(self.sentinelSize) ? self.sentinelSize : '1Gi'"
    storageClass: self.storageClass
    loadBalancers: *loadBalancers
  operations:
    rotate: {stamp: rotatedAt}
    # These commands use only what the pods of every chart version have.
    backup:
      type: replica
      container: replica
      dump: [sh, -c, !text backup/dump.sh]
      restore: [sh, -c, !text backup/restore.sh]
  secrets: *secrets
  services:
    include:
    - resourceNames: ["{{ .release }}-sentinel", "{{ .release }}-master", "{{ .release }}-external"]
  dashboard:
    category: Databases
    singular: Redis
    plural: Redis
    description: An in-memory key-value store with automatic failover
    tags: [database, cache]
    weight: 20
    icon: !base64 icon.svg
    connect:
      forward: "16379:6379"
      command: REDISCLI_AUTH="$REDIS_PASSWORD" redis-cli -h 127.0.0.1 -p 16379
    keysOrder:
    - [spec, replicas]
    - [spec, resources]
    - [spec, size]
    - [spec, eviction]
    - [spec, storageClass]
