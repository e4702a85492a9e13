# The storage version and the chart change together.
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: queue
spec:
  application:
    kind: Queue
    plural: queues
    versions:
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      deprecationWarning: apps.cozystack.io/v1beta1 Queue is deprecated; use v1
      schema:
        type: object
        properties:
          size: {type: string}
          ha: {type: boolean}
    - name: v1
      served: true
      storage: true
      schema:
        type: object
        properties:
          replicas: {type: integer, minimum: 1}
          storage:
            type: object
            properties:
              size: {type: string}
              class: {type: string}
    conversion:
      rules:
      - from: v1beta1
        to: v1
        move:
        - {from: spec.size, to: spec.storage.size}
        forward:
          set:
            spec.replicas: "self.spec.ha ? 3 : 1"
        backward:
          set:
            spec.ha: self.spec.replicas > 1
  release:
    prefix: queue-
    chart:
      name: queue
      version: 2.x
      sourceRef: {kind: HelmRepository, name: queues, namespace: tenant-root}
