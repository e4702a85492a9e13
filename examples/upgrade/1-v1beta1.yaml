# One version, whose spec is the values of chart 1.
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
      storage: true
      schema:
        type: object
        properties:
          size: {type: string}
          ha: {type: boolean}
  release:
    prefix: queue-
    chart:
      name: queue
      version: 1.x
      sourceRef: {kind: HelmRepository, name: queues, namespace: tenant-root}
