---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: workloadmonitors.cozystack.io
spec:
  group: cozystack.io
  names:
    kind: WorkloadMonitor
    listKind: WorkloadMonitorList
    plural: workloadmonitors
    singular: workloadmonitor
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.kind
      name: Kind
      type: string
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.version
      name: Version
      type: string
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .spec.minReplicas
      name: MinReplicas
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .status.observedReplicas
      name: Observed
      type: integer
    - jsonPath: .status.operational
      name: Operational
      type: boolean
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          WorkloadMonitor selects pods, claims and load balancers in its namespace, says what they are, and
          counts the pods that are ready.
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
            description: WorkloadMonitorSpec chooses objects and names their role.
            properties:
              kind:
                description: Kind is the service that the objects belong to, such
                  as redis.
                maxLength: 253
                type: string
              minReplicas:
                description: MinReplicas is how many pods must be ready for the monitor
                  to be operational.
                format: int32
                minimum: 0
                type: integer
              replicas:
                description: Replicas is how many pods are wanted. It is shown to
                  users and has no effect.
                format: int32
                minimum: 0
                type: integer
              selector:
                additionalProperties:
                  type: string
                description: Selector holds the labels that an object must have. An
                  empty one selects the whole namespace.
                maxProperties: 64
                type: object
              type:
                description: Type is their role in it, such as sentinel.
                maxLength: 253
                type: string
              version:
                description: Version is shown to users and has no effect.
                type: string
            required:
            - selector
            type: object
          status:
            description: WorkloadMonitorStatus counts the selected pods.
            properties:
              availableReplicas:
                description: AvailableReplicas is the number of pods that are ready
                  and not terminating.
                format: int32
                type: integer
              observedGeneration:
                description: ObservedGeneration is the generation that the counts
                  are for.
                format: int64
                type: integer
              observedReplicas:
                description: ObservedReplicas is the number of pods that have not
                  finished.
                format: int32
                type: integer
              operational:
                description: Operational is true while at least minReplicas pods are
                  available.
                type: boolean
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
