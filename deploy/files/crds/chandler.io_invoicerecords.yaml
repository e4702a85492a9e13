---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: invoicerecords.chandler.io
spec:
  group: chandler.io
  names:
    kind: InvoiceRecord
    listKind: InvoiceRecordList
    plural: invoicerecords
    singular: invoicerecord
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.customer.name
      name: Customer
      type: string
    - jsonPath: .spec.total
      name: Total
      type: string
    - jsonPath: .spec.currency
      name: Currency
      type: string
    - jsonPath: .spec.synthetic
      name: Synthetic
      type: boolean
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: InvoiceRecord is the platform's copy of an invoice. It is in
          no namespace, so that no deletion takes it along.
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
            description: InvoiceSpec is what a tenant owes for a month, before tax.
            properties:
              compressedDetails:
                description: CompressedDetails replaces lines and gaps where they
                  are large. It is a JSON object with those two fields, in gzip.
                format: byte
                type: string
              currency:
                type: string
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
              discount:
                description: Discount is customer.discountPercent of the subtotal,
                  exactly.
                type: string
              end:
                format: date-time
                type: string
              format:
                description: Format is the version of this layout.
                format: int32
                type: integer
              gaps:
                description: Gaps are the spans that metering could not watch.
                items:
                  description: InvoiceGap is a gap of a usage report.
                  properties:
                    end:
                      format: date-time
                      type: string
                    reason:
                      type: string
                    start:
                      format: date-time
                      type: string
                  required:
                  - end
                  - reason
                  - start
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              issuedAt:
                description: IssuedAt is when the month was closed.
                format: date-time
                type: string
              lines:
                description: Lines are sorted by tenant.
                items:
                  description: InvoiceLine is the usage of one resource at one price.
                  properties:
                    class:
                      description: Class is a storage class or an address pool.
                      type: string
                    cost:
                      description: Cost is quantity times unitPrice, exactly.
                      type: string
                    kind:
                      type: string
                    quantity:
                      type: string
                    resourceType:
                      type: string
                    tenant:
                      description: Tenant is the invoice's own or a sub-tenant. It
                        is empty for the sum of those that were too many to itemise.
                      type: string
                    type:
                      type: string
                    unitPrice:
                      type: string
                  required:
                  - cost
                  - quantity
                  - resourceType
                  - unitPrice
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              month:
                description: Month is in UTC, such as 2026-11.
                type: string
              provider:
                description: Provider is who issues the invoice, from the price list.
                type: string
              rounding:
                description: Rounding is what brings the subtotal less the discount
                  to a whole number of the currency's smallest unit.
                type: string
              start:
                description: Start and End bound the usage. They are the month's,
                  unless the tenant's name changed hands in it.
                format: date-time
                type: string
              subtotal:
                description: Subtotal is the exact sum of the lines.
                type: string
              synthetic:
                description: Synthetic is true when some of the usage was made up
                  for a demonstration.
                type: boolean
              tenant:
                description: Tenant is the namespace of a tenant directly below the
                  root.
                type: string
              tenantSince:
                description: TenantSince tells the tenant from others that have had
                  its name. It is unset if the tenant had no BillingAccount.
                format: date-time
                type: string
              total:
                description: Total is the subtotal, less the discount, plus the rounding.
                type: string
            required:
            - currency
            - discount
            - end
            - format
            - issuedAt
            - month
            - rounding
            - start
            - subtotal
            - tenant
            - total
            type: object
            x-kubernetes-validations:
            - message: an invoice never changes
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
