---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: workloads.cozystack.io
spec:
  group: cozystack.io
  names:
    kind: Workload
    listKind: WorkloadList
    plural: workloads
    singular: workload
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.kind
      name: Kind
      type: string
    - jsonPath: .status.type
      name: Type
      type: string
    - jsonPath: .status.resources.cpu
      name: CPU
      type: string
    - jsonPath: .status.resources.memory
      name: Memory
      type: string
    - jsonPath: .status.operational
      name: Operational
      type: boolean
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Workload shows one pod, claim, load balancer, backup or plan.
          Only the controller writes it.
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
          status:
            description: WorkloadStatus is no subresource, so that one write changes
              it together with the finalizer.
            properties:
              byUse:
                description: ByUse is set for a claim that the monitor does not select.
                  It has the monitor from a pod or a StatefulSet that uses it.
                type: boolean
              deletionDeadline:
                description: DeletionDeadline is when the grace period of a deleted
                  pod ends. From then on it holds nothing.
                format: date-time
                type: string
              kind:
                description: Kind is the monitor's kind, or unmonitored.
                type: string
              monitor:
                description: Monitor names the WorkloadMonitor that gave the kind
                  and type.
                type: string
              operational:
                description: Operational is true for a ready pod, a bound claim, and
                  a load balancer with an address.
                type: boolean
              resources:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Resources are what the object holds or is waiting for.
                type: object
              segment:
                description: Segment is the usage that is being metered now.
                properties:
                  ancestors:
                    description: Ancestors are the namespaces of the tenants above
                      it, joined by commas.
                    type: string
                  application:
                    description: Application is the name of the release that the object
                      belongs to.
                    type: string
                  covered:
                    description: Covered is set if the application's plan pays for
                      these resources.
                    type: boolean
                  format:
                    description: Format is the version of this record's layout.
                    format: int32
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
                - format
                - start
                type: object
              type:
                description: Type is the monitor's type. Without a monitor it is pod,
                  pvc or svc.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
