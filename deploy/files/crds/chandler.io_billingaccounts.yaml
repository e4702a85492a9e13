---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: billingaccounts.chandler.io
spec:
  group: chandler.io
  names:
    kind: BillingAccount
    listKind: BillingAccountList
    plural: billingaccounts
    singular: billingaccount
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.customer.name
      name: Customer
      type: string
    - jsonPath: .spec.since
      name: Since
      type: string
    - jsonPath: .spec.until
      name: Until
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          BillingAccount remembers a tenant directly below the root, so that it can be invoiced after it is deleted.
          Chandler writes it from the tenant's spec.billing.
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
            description: BillingAccountSpec describes one holder of a tenant's name.
            properties:
              customer:
                description: Customer is a tenant's spec.billing.
                properties:
                  discountPercent:
                    description: DiscountPercent is a decimal from 0 to 100.
                    type: string
                  name:
                    type: string
                  reference:
                    type: string
                type: object
              format:
                description: Format is the version of this layout.
                format: int32
                type: integer
              namespaceUID:
                description: |-
                  UID is a type that holds unique ID values, including UUIDs.  Because we
                  don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                  intent and helps make sure that UIDs and names do not get conflated.
                type: string
              releaseUID:
                description: ReleaseUID is that of the HelmRelease that customer was
                  read from.
                type: string
              since:
                description: Since is the namespace's annotation chandler.io/since.
                format: date-time
                type: string
              tenant:
                description: Tenant is the namespace.
                type: string
              until:
                description: Until is set once the tenant has been deleted.
                format: date-time
                type: string
            required:
            - format
            - namespaceUID
            - since
            - tenant
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
