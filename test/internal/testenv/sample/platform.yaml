# What the provider sets up. The released build must accept all of it, so it does not follow examples/.
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: queue
spec:
  application:
    kind: Queue
    plural: queues
    versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        type: object
        properties:
          size: {type: string, default: 1Gi}
    - name: v1
      served: true
      storage: false
      schema:
        type: object
        properties:
          storage:
            type: object
            properties:
              size: {type: string}
              class: {type: string}
    conversion:
      rules:
      - from: v1alpha1
        to: v1
        move:
        - {from: spec.size, to: spec.storage.size}
  release:
    prefix: queue-
    values: {region: north}
    chart:
      name: queue
      version: 1.x
      sourceRef: {kind: HelmRepository, name: queues, namespace: tenant-root}
  workloads:
  - type: broker
    selector: {queue: "{{ .name }}"}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: crontabs.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: CronTab, singular: crontab, plural: crontabs}
  versions:
  - name: v1beta1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              when: {type: string}
  - name: v1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              schedule: {type: string}
---
apiVersion: chandler.io/v1alpha1
kind: ConversionPolicy
metadata:
  name: crontabs.example.com
spec:
  rules:
  - from: v1beta1
    to: v1
    move:
    - {from: spec.when, to: spec.schedule}
---
apiVersion: chandler.io/v1alpha1
kind: PriceList
metadata:
  name: default
spec:
  currency: EUR
  provider: Example Hosting
  prices:
  - {resourceType: vCPUHours, price: "0.02"}
  - {resourceType: vCPUHours, price: "0.035", kind: postgres, type: primary}
  - {resourceType: MemoryGiBHours, price: "0.004"}
  - {resourceType: PersistentVolumeGBHours, price: "0.0001"}
  - {resourceType: IPAddressHours, price: "0.005"}
  - {resourceType: LifetimeHours, price: "0"}
