# v1beta1 and its rule are gone.
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: queue
spec:
  application:
    kind: Queue
    plural: queues
    versions:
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
  release:
    prefix: queue-
    chart:
      name: queue
      version: 2.x
      sourceRef: {kind: HelmRepository, name: queues, namespace: tenant-root}
