---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: backuplocations.chandler.io
spec:
  group: chandler.io
  names:
    kind: BackupLocation
    listKind: BackupLocationList
    plural: backuplocations
    singular: backuplocation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.backups
      name: Backups
      type: integer
    - jsonPath: .status.checkedAt
      name: Checked
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BackupLocation is where backups are stored, and the key that
          encrypts them. Deleting it deletes neither.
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
            description: BackupLocationSpec names one store. Its Secrets are in Chandler's
              namespace.
            properties:
              attachments:
                description: Attachments give the backups of a namespace that is gone,
                  or was in another cluster, to one that exists.
                items:
                  description: BackupAttachment gives a folder's backups to a namespace,
                    which may then restore and delete them.
                  properties:
                    folder:
                      description: Folder is NAMESPACE/UID, as in status.unattached.
                      maxLength: 100
                      pattern: ^[-a-z0-9]+/[-a-f0-9]+$
                      type: string
                    namespaceUID:
                      description: NamespaceUID says which namespace gets them. A
                        later namespace of the same name has another.
                      type: string
                  required:
                  - folder
                  - namespaceUID
                  type: object
                maxItems: 5000
                type: array
                x-kubernetes-list-map-keys:
                - folder
                x-kubernetes-list-type: map
              keySecret:
                default: chandler-backup-key
                description: |-
                  KeySecret names a Secret whose entry "key" has age identities, one to a line. The first encrypts, and all decrypt.
                  For the default location it is made if it is missing, as long as the store holds no backup.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
              limits:
                default: {}
                description: BackupLimits keep one namespace from using up a location.
                properties:
                  namespaceBackups:
                    default: 1000
                    description: NamespaceBackups is the most backups that one namespace
                      may have.
                    format: int32
                    minimum: 1
                    type: integer
                  namespaceSize:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 50Gi
                    description: NamespaceSize is the most that one namespace's backups
                      may hold together, as stored.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a whole size, such as 50Gi
                      rule: 'type(self) == int ? self > 0 : self.matches(''^[1-9][0-9]{0,5}([kMGT]|[KMGT]i)$'')
                        || self.matches(''^[1-9][0-9]{0,17}$'')'
                  timeoutSeconds:
                    default: 14400
                    description: TimeoutSeconds is the longest that one dump, or one
                      restore command, may run.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              s3:
                description: S3Store is a bucket of a server that speaks S3.
                properties:
                  bucket:
                    description: Bucket must exist.
                    pattern: ^[a-z0-9][-.a-z0-9]{1,61}[a-z0-9]$
                    type: string
                  credentialsSecret:
                    description: CredentialsSecret names a Secret with the entries
                      accessKeyID and secretAccessKey, and ca.crt for a private authority.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  endpoint:
                    description: Endpoint is the server's URL, without a path.
                    maxLength: 512
                    pattern: ^https?://[^/@?#\s]+/?$
                    type: string
                  prefix:
                    description: Prefix is a folder in the bucket, such as clusters/prod.
                    maxLength: 256
                    pattern: ^([-_a-zA-Z0-9][-_.a-zA-Z0-9]*(/|$))*$
                    type: string
                  region:
                    description: Region is asked of the server if it is empty.
                    maxLength: 63
                    type: string
                required:
                - bucket
                - credentialsSecret
                - endpoint
                type: object
              volume:
                description: VolumeStore is a directory of the backup controller.
                properties:
                  path:
                    description: Path must exist.
                    maxLength: 4096
                    pattern: ^/
                    type: string
                required:
                - path
                type: object
            type: object
            x-kubernetes-validations:
            - message: set either s3 or volume
              rule: has(self.s3) != has(self.volume)
          status:
            description: BackupLocationStatus is what the backup controller last saw.
            properties:
              backups:
                description: Backups is the number of complete backups in the store.
                format: int32
                type: integer
              checkedAt:
                description: CheckedAt is when the store was last tested, by writing,
                  reading and deleting a file.
                format: date-time
                type: string
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              handledScan:
                description: HandledScan is the value that the annotation chandler.io/scan
                  had then.
                type: string
              unattached:
                description: Unattached lists up to 5,000 folders whose backups belong
                  to no namespace of this cluster.
                items:
                  description: BackupFolder holds the backups that were taken in one
                    namespace.
                  properties:
                    backups:
                      format: int32
                      type: integer
                    folder:
                      description: Folder is NAMESPACE/UID.
                      type: string
                    newest:
                      description: Newest is when the last of them was written.
                      format: date-time
                      type: string
                    size:
                      description: Size is in bytes.
                      format: int64
                      type: integer
                  required:
                  - backups
                  - folder
                  - newest
                  - size
                  type: object
                type: array
              unreadable:
                description: Unreadable counts the backups of this cluster's namespaces
                  that are damaged or gone, or that no key opens.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
