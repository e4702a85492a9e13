---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: quotes.billing.aenix.io
spec:
  group: billing.aenix.io
  names:
    kind: Quote
    listKind: QuoteList
    plural: quotes
    singular: quote
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Quote asks what applications would cost in its namespace, and whether they fit the quota. Creating one returns
          the answer, and orders nothing.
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
            description: Spec is the question.
            properties:
              applications:
                description: Applications are whole manifests. One that exists stands
                  for the edit that kubectl apply would make.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
                x-kubernetes-preserve-unknown-fields: true
              replace:
                description: Replace takes each manifest for all that its application
                  will have, as kubectl replace does.
                type: boolean
              startTimestamp:
                description: StartTimestamp is when the 730 hours begin, which decides
                  the prices in effect. The default is now.
                format: date-time
                type: string
            required:
            - applications
            type: object
          status:
            description: Status is the answer.
            properties:
              applications:
                description: Applications are in the order of the question.
                items:
                  description: QuotedApplication is one application as it would be.
                  properties:
                    current:
                      description: Current is the cost of the application as it is
                        now. It is set only if it exists.
                      properties:
                        incomplete:
                          description: Incomplete is true if monthlyCost is absent,
                            or leaves out something that has no price.
                          type: boolean
                        monthlyCost:
                          description: MonthlyCost is an exact decimal. It is absent
                            if there is no price list, or no telling what would be
                            held.
                          type: string
                        unpriced:
                          description: Unpriced are the resource types that monthlyCost
                            leaves out.
                          items:
                            type: string
                          type: array
                      type: object
                    incomplete:
                      description: Incomplete is true if monthlyCost is absent, or
                        leaves out something that has no price.
                      type: boolean
                    kind:
                      type: string
                    monthlyCost:
                      description: MonthlyCost is an exact decimal. It is absent if
                        there is no price list, or no telling what would be held.
                      type: string
                    name:
                      type: string
                    notes:
                      description: Notes say what the estimate assumes or lacks, and
                        hold the warnings that the order would get.
                      items:
                        type: string
                      type: array
                    parts:
                      description: Parts are what a usage report would have for each
                        type of its workloads.
                      items:
                        description: Part is the usage of one type of workloads, or
                          of a plan.
                        properties:
                          consumptions:
                            items:
                              description: Consumption is the usage of one resource.
                              properties:
                                charges:
                                  description: Charges split the quantity by price,
                                    when several applied.
                                  items:
                                    description: Charge is the part of a consumption
                                      that had one price, or none.
                                    properties:
                                      cost:
                                        type: string
                                      endTimestamp:
                                        description: EndTimestamp is the end of the
                                          last usage at this price.
                                        format: date-time
                                        type: string
                                      priceID:
                                        description: PriceID names the entry of the
                                          price list, without its date. It is set
                                          with itemizePrices, as the times are.
                                        type: string
                                      quantity:
                                        type: number
                                      startTimestamp:
                                        description: StartTimestamp is the start of
                                          the first usage at this price.
                                        format: date-time
                                        type: string
                                      unitPrice:
                                        type: string
                                    required:
                                    - quantity
                                    type: object
                                  type: array
                                cost:
                                  description: Cost is quantity times price, as an
                                    exact decimal.
                                  type: string
                                pool:
                                  description: Pool is set for IPAddressHours.
                                  type: string
                                quantity:
                                  description: Quantity has at most 9 decimals. The
                                    quantities of adjoining windows add up exactly.
                                  type: number
                                resourceSeconds:
                                  description: 'ResourceSeconds is the exact usage:
                                    cores, bytes or pieces, times seconds.'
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
                    unpriced:
                      description: Unpriced are the resource types that monthlyCost
                        leaves out.
                      items:
                        type: string
                      type: array
                  required:
                  - kind
                  - name
                  type: object
                type: array
              currency:
                description: Currency is set when there is a price list.
                type: string
              incomplete:
                description: Incomplete is true if monthlyCost is absent, or leaves
                  out something that has no price.
                type: boolean
              monthlyCost:
                description: MonthlyCost is an exact decimal. It is absent if there
                  is no price list, or no telling what would be held.
                type: string
              quota:
                description: Quota compares what the applications add with what the
                  namespace has left.
                properties:
                  fits:
                    description: Fits is absent if there is no telling.
                    type: boolean
                  message:
                    description: Message says what is short, or why there is no telling.
                    type: string
                  needs:
                    description: Needs has an item for each limit that the applications
                      draw on.
                    items:
                      description: Need is what applications add to one limit of a
                        ResourceQuota. The amounts are quantities, such as 500m or
                        10Gi.
                      properties:
                        adds:
                          type: string
                        left:
                          type: string
                        limit:
                          type: string
                        quota:
                          type: string
                        resource:
                          type: string
                      required:
                      - adds
                      - left
                      - limit
                      - quota
                      - resource
                      type: object
                    type: array
                type: object
              unpriced:
                description: Unpriced are the resource types that monthlyCost leaves
                  out.
                items:
                  type: string
                type: array
            required:
            - applications
            - quota
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
