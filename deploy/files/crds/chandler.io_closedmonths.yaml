---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: closedmonths.chandler.io
spec:
  group: chandler.io
  names:
    kind: ClosedMonth
    listKind: ClosedMonthList
    plural: closedmonths
    singular: closedmonth
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.currency
      name: Currency
      type: string
    - jsonPath: .complete
      name: Complete
      type: boolean
    - jsonPath: .spec.closedAt
      name: Closed-At
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ClosedMonth says that a month's invoices are being issued, or
          have been. Its name is the month, such as 2026-11.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          complete:
            description: Complete is true once every invoice has been issued. It is
              no status, because a restore would drop that.
            type: boolean
            x-kubernetes-validations:
            - message: a month cannot be reopened
              rule: self || !oldSelf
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
          spec:
            description: ClosedMonthSpec is what all invoices of a month rest on.
            properties:
              closedAt:
                format: date-time
                type: string
              currency:
                type: string
              format:
                description: Format is the version of this layout.
                format: int32
                type: integer
              prices:
                description: Prices are those of the resource types that held at some
                  time in the month.
                items:
                  description: Price is the cost of one unit of a resource type.
                  properties:
                    class:
                      default: ""
                      description: Class narrows the price to one storage class or
                        address pool.
                      type: string
                    effectiveFrom:
                      default: "1970-01-01"
                      description: EffectiveFrom is the UTC day on which the price
                        takes effect, such as 2026-11-01.
                      format: date
                      type: string
                    kind:
                      default: ""
                      description: Kind narrows the price to Workloads of one kind,
                        in lower case, such as postgres.
                      type: string
                    price:
                      description: Price is a decimal in quotes, such as "0.031".
                      pattern: ^[0-9]{1,12}(\.[0-9]{1,12})?$
                      type: string
                    resourceType:
                      description: ResourceType is as in reports, such as vCPUHours
                        or nvidia.com/gpu.
                      maxLength: 317
                      pattern: ^(vCPUHours|MemoryGiBHours|EphemeralStorageGiBHours|PersistentVolumeGBHours|IPAddressHours|LoadBalancerHours|BackupGBHours|PlanMonths|LifetimeHours|hugepages-.+|.+/.+)$
                      type: string
                    type:
                      default: ""
                      description: Type narrows the price to Workloads of one type.
                      type: string
                  required:
                  - price
                  - resourceType
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              provider:
                type: string
              resourceTypes:
                description: ResourceTypes are those that the month used.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            required:
            - closedAt
            - currency
            - format
            type: object
            x-kubernetes-validations:
            - message: a closed month never changes
              rule: self == oldSelf
        required:
        - complete
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be a month, such as 2026-11
          rule: self.metadata.name.matches('^[0-9]{4}-(0[1-9]|1[0-2])$')
    served: true
    storage: true
    subresources: {}
