---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: tenantaccounts.chandler.io
spec:
  group: chandler.io
  names:
    kind: TenantAccount
    listKind: TenantAccountList
    plural: tenantaccounts
    singular: tenantaccount
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.role
      name: Role
      type: string
    - jsonPath: .spec.holder
      name: Holder
      type: string
    - jsonPath: .spec.expiresAt
      name: Expires
      type: string
    - jsonPath: .status.ready
      name: Ready
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: TenantAccount is an identity for a program, with one role in
          its tenant and in all below it. Deleting it ends its tokens.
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
            description: TenantAccountSpec says what an account may do, and for how
              long.
            properties:
              expiresAt:
                description: ExpiresAt is when the account is deleted.
                format: date-time
                pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$
                type: string
              holder:
                description: Holder is the name of the one user who may request its
                  tokens.
                maxLength: 1024
                minLength: 1
                type: string
              role:
                description: Role is view, use or admin.
                enum:
                - view
                - use
                - admin
                type: string
            required:
            - expiresAt
            - holder
            - role
            type: object
            x-kubernetes-validations:
            - message: cannot be changed, since tokens have been issued on it; make
                another account
              rule: self == oldSelf
          status:
            description: TenantAccountStatus is written by the controller.
            properties:
              ready:
                description: Ready is set once the account has its role, and its holder
                  may request tokens.
                type: boolean
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name may have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
