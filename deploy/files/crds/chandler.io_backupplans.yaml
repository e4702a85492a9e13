---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: backupplans.chandler.io
spec:
  group: chandler.io
  names:
    kind: BackupPlan
    listKind: BackupPlanList
    plural: backupplans
    singular: backupplan
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.applicationRef.name
      name: Application
      type: string
    - jsonPath: .spec.schedule
      name: Schedule
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.lastBackup
      name: Last backup
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BackupPlan backs an application up on a schedule, and deletes
          the older of its own backups. Deleting it deletes none.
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
            description: BackupPlanSpec says what to back up, when, and what to keep.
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
              keep:
                description: Keep says which backups stay. Without it, all do.
                properties:
                  days:
                    description: Days is how long each good backup stays.
                    format: int32
                    maximum: 36500
                    minimum: 1
                    type: integer
                  last:
                    description: Last is how many of the newest good backups stay.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              schedule:
                description: Schedule has the five fields of cron, or is one of @hourly,
                  @daily, @weekly, @monthly and @yearly.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: must have the five fields of cron, such as '30 2 * * *',
                    or be one of @hourly, @daily, @weekly, @monthly and @yearly
                  rule: self.matches('^(@(hourly|daily|weekly|monthly|yearly)|[-*?,/0-9A-Za-z]+(
                    +[-*?,/0-9A-Za-z]+){4})$')
              suspend:
                description: Suspend stops the plan from making and from deleting
                  backups.
                type: boolean
              timeZone:
                description: TimeZone is that of the schedule, such as Europe/Berlin.
                  The default is UTC.
                maxLength: 64
                type: string
            required:
            - applicationRef
            - schedule
            type: object
          status:
            description: BackupPlanStatus is written by the backup controller alone.
            properties:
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
              dueSince:
                description: DueSince is the earliest time on the schedule that no
                  good backup has followed.
                format: date-time
                type: string
              lastBackup:
                description: LastBackup is the time of the plan's newest good backup.
                format: date-time
                type: string
              nextBackup:
                description: NextBackup is the next time on the schedule.
                format: date-time
                type: string
              observedGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must have at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
