---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: usagebatches.chandler.io
spec:
  group: chandler.io
  names:
    kind: UsageBatch
    listKind: UsageBatchList
    plural: usagebatches
    singular: usagebatch
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'UsageBatch is a part of the outbox: records that are not yet
          safe in every store.'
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
          records:
            items:
              description: |-
                UsageRecord states that a segment lasted at least from From to End, in seconds since 1970. Records
                are united when read, so a repeat is harmless.
              properties:
                ancestors:
                  description: Ancestors are the namespaces of the tenants above it,
                    joined by commas.
                  type: string
                application:
                  description: Application is the name of the release that the object
                    belongs to.
                  type: string
                covered:
                  description: Covered is set if the application's plan pays for these
                    resources.
                  type: boolean
                end:
                  format: int64
                  type: integer
                format:
                  description: Format is the version of this record's layout.
                  format: int32
                  type: integer
                from:
                  description: From is the segment's start or a later midnight.
                  format: int64
                  type: integer
                kind:
                  type: string
                resources:
                  description: Resources are the billed amounts, such as cpu=0.6,memory=201326592.
                  type: string
                source:
                  description: 'Source is the object''s kind: Pod, PersistentVolumeClaim,
                    Service, ApplicationBackup, or Application for a plan.'
                  type: string
                start:
                  description: Start is in seconds since 1970.
                  format: int64
                  type: integer
                subject:
                  description: Subject says what a UsageRecord is about.
                  enum:
                  - segment
                  - gap
                  - day
                  type: string
                synthetic:
                  description: Synthetic marks history that was made up for a demonstration.
                  type: boolean
                tenant:
                  description: Tenant is the object's namespace.
                  type: string
                type:
                  type: string
                uid:
                  description: UID is the object's UID.
                  type: string
                workload:
                  description: Workload is the object's name.
                  type: string
              required:
              - end
              - format
              - from
              - start
              - subject
              type: object
            type: array
            x-kubernetes-list-type: atomic
        required:
        - records
        type: object
    served: true
    storage: true
