---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: usagereports.billing.aenix.io
spec:
  group: billing.aenix.io
  names:
    kind: UsageReport
    listKind: UsageReportList
    plural: usagereports
    singular: usagereport
  scope: Cluster
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: UsageReport asks what tenants held in a window of time. Creating
          one returns the answer.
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
          query:
            description: Query is the question.
            properties:
              endTimestamp:
                description: EndTimestamp is the first second after the window.
                format: date-time
                type: string
              excludeTenants:
                description: ExcludeTenants are namespaces to leave out. Their own
                  sub-tenants stay in.
                items:
                  type: string
                type: array
              groupBy:
                description: GroupBy is workload (the default), application, kind,
                  tenant or payer.
                type: string
              includeSubTenants:
                description: IncludeSubTenants adds the tenants below this one, deleted
                  ones too.
                type: boolean
              itemizePrices:
                description: ItemizePrices gives every consumption a charge for each
                  entry of the price list that applied, with its name and times.
                type: boolean
              startTimestamp:
                description: StartTimestamp is the first second of the window.
                format: date-time
                type: string
              step:
                description: Step is hour or day, to get consumers for each of them.
                type: string
              tenant:
                description: Tenant is a namespace. Empty means all of them.
                type: string
              workload:
                description: Workload is the name of a pod, claim or Service. Empty
                  means all of them.
                type: string
            required:
            - endTimestamp
            - startTimestamp
            type: object
          report:
            description: Report is the answer.
            properties:
              checkedThrough:
                description: CheckedThrough is the time before which a report is refused
                  if its store has lost any record. Only groupBy payer sets it.
                format: date-time
                type: string
              completeThrough:
                description: CompleteThrough is the time before which usage will never
                  change.
                format: date-time
                type: string
              consumers:
                description: Consumers are sorted by tenant, what they stand for,
                  and time.
                items:
                  description: Consumer is one group of usage. Fields that the grouping
                    sums over are empty.
                  properties:
                    application:
                      description: Application is the name of the release.
                      type: string
                    consumptions:
                      description: Consumptions has one item for each resource type,
                        storage class and pool.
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
                            description: UnitPrice is set when one price applied throughout.
                            type: string
                        required:
                        - quantity
                        - resourceSeconds
                        - resourceType
                        type: object
                      type: array
                    cost:
                      description: Cost is the sum of the consumptions' costs.
                      type: string
                    endTimestamp:
                      description: EndTimestamp is the end of the step or, without
                        steps, of the last usage in the window.
                      format: date-time
                      type: string
                    kind:
                      description: Kind is the service, such as redis.
                      type: string
                    payer:
                      description: Payer is the tenant directly below the root that
                        is this one or lies above it. Only groupBy payer sets it.
                      type: string
                    source:
                      description: Source is Pod, PersistentVolumeClaim, Service,
                        ApplicationBackup, or Application for a plan.
                      type: string
                    startTimestamp:
                      description: StartTimestamp is the start of the step or, without
                        steps, of the first usage in the window.
                      format: date-time
                      type: string
                    synthetic:
                      description: Synthetic is true when some of the usage was made
                        up for a demonstration.
                      type: boolean
                    tenant:
                      description: Tenant is the namespace.
                      type: string
                    type:
                      description: Type is the role in the service, such as sentinel.
                      type: string
                    workload:
                      description: Workload is the source's name.
                      type: string
                  required:
                  - consumptions
                  - endTimestamp
                  - startTimestamp
                  - tenant
                  type: object
                type: array
              cost:
                description: Cost is the sum of all costs, as an exact decimal.
                type: string
              currency:
                description: Currency is set when there is a price list.
                type: string
              gaps:
                description: Gaps are the parts of the window in which changes could
                  not be seen.
                items:
                  description: Gap is a span in which an object that came and went
                    is unknown, and the times of other changes are estimates.
                  properties:
                    endTimestamp:
                      format: date-time
                      type: string
                    reason:
                      description: Reason is BeforeMetering, ControllerDown, WatchInterrupted
                        or EtcdRestored.
                      type: string
                    startTimestamp:
                      format: date-time
                      type: string
                  required:
                  - endTimestamp
                  - reason
                  - startTimestamp
                  type: object
                type: array
              provider:
                description: Provider is who issues the invoice, from the price list.
                type: string
              provisional:
                description: Provisional is true when the window ends after completeThrough.
                type: boolean
              synthetic:
                description: Synthetic is true when some of the usage was made up
                  for a demonstration.
                type: boolean
              totals:
                description: Totals are the sums over all consumers.
                items:
                  description: Consumption is the usage of one resource.
                  properties:
                    charges:
                      description: Charges split the quantity by price, when several
                        applied.
                      items:
                        description: Charge is the part of a consumption that had
                          one price, or none.
                        properties:
                          cost:
                            type: string
                          endTimestamp:
                            description: EndTimestamp is the end of the last usage
                              at this price.
                            format: date-time
                            type: string
                          priceID:
                            description: PriceID names the entry of the price list,
                              without its date. It is set with itemizePrices, as the
                              times are.
                            type: string
                          quantity:
                            type: number
                          startTimestamp:
                            description: StartTimestamp is the start of the first
                              usage at this price.
                            format: date-time
                            type: string
                          unitPrice:
                            type: string
                        required:
                        - quantity
                        type: object
                      type: array
                    cost:
                      description: Cost is quantity times price, as an exact decimal.
                      type: string
                    pool:
                      description: Pool is set for IPAddressHours.
                      type: string
                    quantity:
                      description: Quantity has at most 9 decimals. The quantities
                        of adjoining windows add up exactly.
                      type: number
                    resourceSeconds:
                      description: 'ResourceSeconds is the exact usage: cores, bytes
                        or pieces, times seconds.'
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
                      description: UnitPrice is set when one price applied throughout.
                      type: string
                  required:
                  - quantity
                  - resourceSeconds
                  - resourceType
                  type: object
                type: array
              unpriced:
                description: Unpriced are the resource types with usage that the price
                  list has no price for.
                items:
                  type: string
                type: array
            required:
            - completeThrough
            - consumers
            type: object
        required:
        - query
        type: object
    served: true
    storage: true
