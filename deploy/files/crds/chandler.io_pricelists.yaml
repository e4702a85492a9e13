---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: pricelists.chandler.io
spec:
  group: chandler.io
  names:
    kind: PriceList
    listKind: PriceListList
    plural: pricelists
    singular: pricelist
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.currency
      name: Currency
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: PriceList adds costs to usage reports.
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
          spec:
            description: PriceListSpec holds every price, past ones too.
            properties:
              currency:
                description: Currency is an ISO 4217 code, such as EUR.
                pattern: ^[A-Z]{3}$
                type: string
              currencyChanges:
                description: CurrencyChanges replace the currency from some month
                  on.
                items:
                  description: CurrencyChange ends all earlier prices. Those that
                    take effect with it or later are in its currency.
                  properties:
                    currency:
                      description: Currency is an ISO 4217 code, such as EUR.
                      pattern: ^[A-Z]{3}$
                      type: string
                    effectiveFrom:
                      description: EffectiveFrom is the first day of a month, such
                        as 2027-01-01.
                      pattern: ^[0-9]{4}-(0[1-9]|1[0-2])-01$
                      type: string
                  required:
                  - currency
                  - effectiveFrom
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-map-keys:
                - effectiveFrom
                x-kubernetes-list-type: map
              prices:
                description: Prices may overlap. Of those in effect the narrowest
                  wins, and of equally narrow ones the newest.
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
                maxItems: 2000
                type: array
                x-kubernetes-list-map-keys:
                - resourceType
                - kind
                - type
                - class
                - effectiveFrom
                x-kubernetes-list-type: map
              provider:
                description: Provider is who issues the invoice.
                maxLength: 253
                type: string
            required:
            - currency
            - prices
            type: object
          status:
            description: |-
              PriceListStatus says which prices can no longer change. It is on the list itself, so that closing a month and
              editing a price are writes to one object, and one of them comes first.
            properties:
              locks:
                description: Locks has an item for each closed month.
                items:
                  description: PriceLock keeps a month's currency, and the prices
                    of the resource types that it used, as they are.
                  properties:
                    month:
                      description: Month is in UTC, such as 2026-11.
                      pattern: ^[0-9]{4}-(0[1-9]|1[0-2])$
                      type: string
                    resourceTypes:
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - month
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - month
                x-kubernetes-list-type: map
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must be default: a cluster has one price list'
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
