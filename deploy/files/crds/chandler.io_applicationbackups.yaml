---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: applicationbackups.chandler.io
spec:
  group: chandler.io
  names:
    kind: ApplicationBackup
    listKind: ApplicationBackupList
    plural: applicationbackups
    shortNames:
    - appbackup
    singular: applicationbackup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.applicationRef.kind
      name: Kind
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
    - jsonPath: .status.size
      name: Size
      type: integer
    - jsonPath: .status.startedAt
      name: Started
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ApplicationBackup is one copy of an application's data. It outlives the application. Deleting it deletes the copy,
          but deleting its namespace does not.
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
            description: ApplicationBackupSpec says what to back up.
            properties:
              applicationRef:
                description: ApplicationReference names an application in the same
                  namespace.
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
            required:
            - applicationRef
            type: object
            x-kubernetes-validations:
            - message: a backup cannot change; make another
              rule: self == oldSelf
          status:
            description: ApplicationBackupStatus is written by the backup controller
              alone.
            properties:
              application:
                description: Application is the application as it was then.
                properties:
                  appVersion:
                    description: AppVersion is the chart version that it was pinned
                      to.
                    type: string
                  chartVersion:
                    description: ChartVersion is the one that ran.
                    type: string
                  spec:
                    x-kubernetes-preserve-unknown-fields: true
                  uid:
                    description: UID tells it from earlier and later applications
                      of the same name.
                    type: string
                  version:
                    description: Version is the API version that Spec is in.
                    type: string
                required:
                - uid
                - version
                type: object
              checksum:
                description: Checksum is that of the stored dump, as sha256:HEX.
                type: string
              dumpSize:
                description: DumpSize is that of the dump before it was compressed.
                format: int64
                type: integer
              finishedAt:
                format: date-time
                type: string
              keyID:
                description: KeyID tells which of the location's keys opens it.
                type: string
              location:
                description: Location names the BackupLocation that holds the files.
                type: string
              message:
                type: string
              path:
                description: Path is the name of the files in that location, without
                  their endings. A failed backup has none once they are gone.
                type: string
              phase:
                description: BackupPhase is the state of a backup. It is empty until
                  the backup controller has seen it.
                type: string
              reason:
                description: Reason is the cause of a failure or a loss in one word,
                  and Message says more.
                type: string
              size:
                description: Size is that of the stored dump, in bytes.
                format: int64
                type: integer
              startedAt:
                description: StartedAt is when the dump began, and so the time of
                  its data.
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
