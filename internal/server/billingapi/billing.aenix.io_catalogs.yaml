---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: catalogs.billing.aenix.io
spec:
  group: billing.aenix.io
  names:
    kind: Catalog
    listKind: CatalogList
    plural: catalogs
    singular: catalog
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Catalog is what a namespace is offered, and at which prices.
          It is worked out for each request.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          currency:
            description: Currency is set when there is a price list.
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
          offers:
            description: Offers are sorted by kind.
            items:
              description: Offer is a kind, with the estimate for an application that
                sets no field.
              properties:
                allowed:
                  description: Allowed is true if the caller has the right to order
                    it.
                  type: boolean
                description:
                  type: string
                incomplete:
                  description: Incomplete is true if monthlyCost is absent, or leaves
                    out something that has no price.
                  type: boolean
                kind:
                  type: string
                monthlyCost:
                  description: MonthlyCost is an exact decimal. It is absent if there
                    is no price list, or no telling what would be held.
                  type: string
                notes:
                  description: Notes say what the estimate assumes or lacks, and hold
                    the warnings that the order would get.
                  items:
                    type: string
                  type: array
                parts:
                  description: Parts are what a usage report would have for each type
                    of its workloads.
                  items:
                    description: Part is the usage of one type of workloads, or of
                      a plan.
                    properties:
                      consumptions:
                        items:
                          description: Consumption is the usage of one resource.
                          properties:
                            charges:
                              description: Charges split the quantity by price, when
                                several applied.
                              items:
                                description: Charge is the part of a consumption that
                                  had one price, or none.
                                properties:
                                  cost:
                                    type: string
                                  endTimestamp:
                                    description: EndTimestamp is the end of the last
                                      usage at this price.
                                    format: date-time
                                    type: string
                                  priceID:
                                    description: PriceID names the entry of the price
                                      list, without its date. It is set with itemizePrices,
                                      as the times are.
                                    type: string
                                  quantity:
                                    type: number
                                  startTimestamp:
                                    description: StartTimestamp is the start of the
                                      first usage at this price.
                                    format: date-time
                                    type: string
                                  unitPrice:
                                    type: string
                                required:
                                - quantity
                                type: object
                              type: array
                            cost:
                              description: Cost is quantity times price, as an exact
                                decimal.
                              type: string
                            pool:
                              description: Pool is set for IPAddressHours.
                              type: string
                            quantity:
                              description: Quantity has at most 9 decimals. The quantities
                                of adjoining windows add up exactly.
                              type: number
                            resourceSeconds:
                              description: 'ResourceSeconds is the exact usage: cores,
                                bytes or pieces, times seconds.'
                              type: string
                            resourceType:
                              description: |-
                                ResourceType is vCPUHours, MemoryGiBHours, EphemeralStorageGiBHours, PersistentVolumeGBHours,
                                IPAddressHours, LoadBalancerHours, BackupGBHours, PlanMonths, LifetimeHours, or the name of an extended resource.
                              type: string
                            storageClass:
                              description: StorageClass is set for PersistentVolumeGBHours.
                              type: string
                            unitPrice:
                              description: UnitPrice is set when one price applied
                                throughout.
                              type: string
                          required:
                          - quantity
                          - resourceSeconds
                          - resourceType
                          type: object
                        type: array
                      kind:
                        type: string
                      type:
                        type: string
                    required:
                    - consumptions
                    - kind
                    - type
                    type: object
                  type: array
                plan:
                  description: Plan is the plan that it is on, if any.
                  type: string
                preview:
                  description: Preview is true for a kind that has never been run
                    on its real program.
                  type: boolean
                unavailable:
                  description: Unavailable says what it needs that the cluster lacks.
                  type: string
                unpriced:
                  description: Unpriced are the resource types that monthlyCost leaves
                    out.
                  items:
                    type: string
                  type: array
              required:
              - allowed
              - kind
              type: object
            type: array
          prices:
            description: Prices are those of the price list, less any for kinds that
              are not among the offers.
            items:
              description: Price is the cost of one unit of a resource type.
              properties:
                class:
                  default: ""
                  description: Class narrows the price to one storage class or address
                    pool.
                  type: string
                effectiveFrom:
                  default: "1970-01-01"
                  description: EffectiveFrom is the UTC day on which the price takes
                    effect, such as 2026-11-01.
                  format: date
                  type: string
                kind:
                  default: ""
                  description: Kind narrows the price to Workloads of one kind, in
                    lower case, such as postgres.
                  type: string
                price:
                  description: Price is a decimal in quotes, such as "0.031".
                  pattern: ^[0-9]{1,12}(\.[0-9]{1,12})?$
                  type: string
                resourceType:
                  description: ResourceType is as in reports, such as vCPUHours or
                    nvidia.com/gpu.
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
        required:
        - offers
        type: object
    served: true
    storage: true
