---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: applicationrestores.chandler.io
spec:
  group: chandler.io
  names:
    kind: ApplicationRestore
    listKind: ApplicationRestoreList
    plural: applicationrestores
    shortNames:
    - apprestore
    singular: applicationrestore
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.backupRef.name
      name: Backup
      type: string
    - jsonPath: .spec.applicationRef.name
      name: Application
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ApplicationRestore puts a backup's data into an application, once. Whoever creates it must be allowed to create that
          application, and with overwrite to update it too.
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
            description: ApplicationRestoreSpec says what goes where.
            properties:
              applicationRef:
                description: ApplicationRef names the application to restore into.
                  If it does not exist, it is made from the backup's spec.
                properties:
                  kind:
                    description: Kind is as manifests spell it, such as Postgres.
                    maxLength: 63
                    pattern: ^[A-Z][A-Za-z0-9]*$
                    type: string
                  name:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - kind
                - name
                type: object
              backupRef:
                description: BackupReference names an ApplicationBackup in the same
                  namespace.
                properties:
                  name:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              overwrite:
                description: Overwrite lets an application that exists be backed up,
                  and then have its data replaced. Its spec stays.
                type: boolean
              values:
                description: Values change the spec of a new application, as a JSON
                  merge patch.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - applicationRef
            - backupRef
            type: object
            x-kubernetes-validations:
            - message: a restore cannot change; make another
              rule: self == oldSelf
          status:
            description: ApplicationRestoreStatus is written by the backup controller
              alone.
            properties:
              finishedAt:
                format: date-time
                type: string
              message:
                description: Message says what the restore waits for, or why it failed
                  and what state the application is in.
                type: string
              phase:
                description: RestorePhase is the state of a restore. It is empty until
                  the backup controller has seen it.
                type: string
              reason:
                description: Reason is the cause of a failure in one word.
                type: string
              safetyBackup:
                description: SafetyBackup names the backup of the data that was overwritten.
                type: string
              startedAt:
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
