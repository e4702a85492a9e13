---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: usageledgers.chandler.io
spec:
  group: chandler.io
  names:
    kind: UsageLedger
    listKind: UsageLedgerList
    plural: usageledgers
    singular: usageledger
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.meteringSince
      name: Metering-Since
      type: string
    - jsonPath: .status.completeThrough
      name: Complete-Through
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: UsageLedger tells how far metering has come. Only the controller
          writes it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          status:
            description: LedgerStatus holds the watermarks of metering.
            properties:
              absences:
                description: Absences are the spans that stores cannot answer for,
                  having been off the list.
                items:
                  description: Absence is a span of days for which a store may have
                    missed records.
                  properties:
                    from:
                      format: date-time
                      type: string
                    store:
                      type: string
                    until:
                      description: Until is unset while the store is off the list.
                      format: date-time
                      type: string
                  required:
                  - from
                  - store
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              archivedThrough:
                description: ArchivedThrough is the midnight up to which open segments
                  have been recorded too.
                format: date-time
                type: string
              completeThrough:
                description: CompleteThrough is the time before which usage will never
                  change.
                format: date-time
                type: string
              holder:
                description: Holder identifies the process that may write records.
                  Any other stops.
                type: string
              markedThrough:
                description: MarkedThrough is the midnight up to which each day has
                  been given a marker.
                format: date-time
                type: string
              meteringSince:
                description: MeteringSince is when metering began.
                format: date-time
                type: string
              stores:
                description: Stores is how the controller last found each store.
                items:
                  description: StoreStatus is the health of one store.
                  properties:
                    error:
                      description: Error is empty when the store can answer for today.
                      type: string
                    name:
                      description: Name is the host and path that the store is read
                        at.
                      type: string
                    retentionDays:
                      description: RetentionDays is zero when it is unknown.
                      format: int32
                      type: integer
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              workloadsVersion:
                description: |-
                  WorkloadsVersion is the resourceVersion that a cache of Workloads must have reached to hold
                  every segment that was open at completeThrough.
                type: string
            required:
            - archivedThrough
            - completeThrough
            - markedThrough
            - meteringSince
            type: object
        required:
        - status
        type: object
    served: true
    storage: true
    subresources: {}
