---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: conversionpolicies.chandler.io
spec:
  group: chandler.io
  names:
    kind: ConversionPolicy
    listKind: ConversionPolicyList
    plural: conversionpolicies
    singular: conversionpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ConversionPolicy converts the objects of the CustomResourceDefinition
          of the same name by rules.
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
            description: ConversionPolicySpec holds the rules of one CRD.
            properties:
              rules:
                description: Rules must join all versions of the CRD.
                items:
                  description: ConversionRule joins two versions of a kind. Versions
                    further apart are reached by chaining rules.
                  properties:
                    backward:
                      description: Backward computes fields of From from an object
                        in To.
                      properties:
                        check:
                          description: Check lists what must hold of the object before
                            it is converted.
                          items:
                            description: Check is a CEL condition, with the message
                              to give when it is false.
                            properties:
                              message:
                                type: string
                              rule:
                                type: string
                            required:
                            - rule
                            type: object
                          type: array
                        set:
                          additionalProperties:
                            type: string
                          description: Set maps a dotted path in the result to the
                            expression that gives its value.
                          type: object
                      type: object
                    forward:
                      description: Forward computes fields of To from an object in
                        From.
                      properties:
                        check:
                          description: Check lists what must hold of the object before
                            it is converted.
                          items:
                            description: Check is a CEL condition, with the message
                              to give when it is false.
                            properties:
                              message:
                                type: string
                              rule:
                                type: string
                            required:
                            - rule
                            type: object
                          type: array
                        set:
                          additionalProperties:
                            type: string
                          description: Set maps a dotted path in the result to the
                            expression that gives its value.
                          type: object
                      type: object
                    from:
                      description: From is the version that Forward reads.
                      type: string
                    move:
                      description: Move relocates fields, in both directions.
                      items:
                        description: FieldMove names one field in two versions, by
                          dotted paths from the object's root.
                        properties:
                          from:
                            type: string
                          to:
                            type: string
                        required:
                        - from
                        - to
                        type: object
                      type: array
                    to:
                      description: To is the version that Backward reads.
                      type: string
                  required:
                  - from
                  - to
                  type: object
                maxItems: 32
                minItems: 1
                type: array
              takeOver:
                description: TakeOver allows Chandler to replace a conversion webhook
                  that the CRD already has.
                type: boolean
            required:
            - rules
            type: object
          status:
            description: ConversionPolicyStatus is written by the controller.
            properties:
              accepted:
                description: Accepted holds the last rules that compiled. They stay
                  in use while those of the spec do not.
                properties:
                  format:
                    description: Format is the version of this record's layout.
                    format: int32
                    type: integer
                  rules:
                    items:
                      description: ConversionRule joins two versions of a kind. Versions
                        further apart are reached by chaining rules.
                      properties:
                        backward:
                          description: Backward computes fields of From from an object
                            in To.
                          properties:
                            check:
                              description: Check lists what must hold of the object
                                before it is converted.
                              items:
                                description: Check is a CEL condition, with the message
                                  to give when it is false.
                                properties:
                                  message:
                                    type: string
                                  rule:
                                    type: string
                                required:
                                - rule
                                type: object
                              type: array
                            set:
                              additionalProperties:
                                type: string
                              description: Set maps a dotted path in the result to
                                the expression that gives its value.
                              type: object
                          type: object
                        forward:
                          description: Forward computes fields of To from an object
                            in From.
                          properties:
                            check:
                              description: Check lists what must hold of the object
                                before it is converted.
                              items:
                                description: Check is a CEL condition, with the message
                                  to give when it is false.
                                properties:
                                  message:
                                    type: string
                                  rule:
                                    type: string
                                required:
                                - rule
                                type: object
                              type: array
                            set:
                              additionalProperties:
                                type: string
                              description: Set maps a dotted path in the result to
                                the expression that gives its value.
                              type: object
                          type: object
                        from:
                          description: From is the version that Forward reads.
                          type: string
                        move:
                          description: Move relocates fields, in both directions.
                          items:
                            description: FieldMove names one field in two versions,
                              by dotted paths from the object's root.
                            properties:
                              from:
                                type: string
                              to:
                                type: string
                            required:
                            - from
                            - to
                            type: object
                          type: array
                        to:
                          description: To is the version that Backward reads.
                          type: string
                      required:
                      - from
                      - to
                      type: object
                    type: array
                required:
                - format
                - rules
                type: object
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
              observedGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
