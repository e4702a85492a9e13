---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: applicationdefinitions.cozystack.io
spec:
  group: cozystack.io
  names:
    kind: ApplicationDefinition
    listKind: ApplicationDefinitionList
    plural: applicationdefinitions
    shortNames:
    - appdef
    singular: applicationdefinition
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.application.kind
      name: Kind
      type: string
    - jsonPath: .status.conditions[?(@.type=='Established')].status
      name: Established
      type: string
    - jsonPath: .status.conditions[?(@.type=='Accepted')].status
      name: Accepted
      type: string
    - jsonPath: .status.rollout.total
      name: Releases
      type: integer
    - jsonPath: .status.rollout.updated
      name: Updated
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.rollout.failed
      name: Failed
      type: integer
    - jsonPath: .spec.preview
      name: Preview
      priority: 1
      type: boolean
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ApplicationDefinition turns a Helm chart into a kind of the Kubernetes
          API.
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
            description: ApplicationDefinitionSpec describes a kind, the releases
              behind it, and what its users may see.
            properties:
              application:
                description: Application is the kind as the API shows it.
                properties:
                  conversion:
                    description: Conversion is how objects pass between versions.
                      Without it only apiVersion changes.
                    properties:
                      rules:
                        description: Rules run inside the API server.
                        items:
                          description: ConversionRule joins two versions of a kind.
                            Versions further apart are reached by chaining rules.
                          properties:
                            backward:
                              description: Backward computes fields of From from an
                                object in To.
                              properties:
                                check:
                                  description: Check lists what must hold of the object
                                    before it is converted.
                                  items:
                                    description: Check is a CEL condition, with the
                                      message to give when it is false.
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
                                  description: Set maps a dotted path in the result
                                    to the expression that gives its value.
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
                                    description: Check is a CEL condition, with the
                                      message to give when it is false.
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
                                  description: Set maps a dotted path in the result
                                    to the expression that gives its value.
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
                      webhook:
                        description: Webhook is an external ConversionReview endpoint,
                          as in a CRD.
                        properties:
                          clientConfig:
                            description: clientConfig is the instructions for how
                              to call the webhook if strategy is `Webhook`.
                            properties:
                              caBundle:
                                description: |-
                                  caBundle is a PEM encoded CA bundle which will be used to validate the webhook's server certificate.
                                  If unspecified, system trust roots on the apiserver are used.
                                format: byte
                                type: string
                              service:
                                description: |-
                                  service is a reference to the service for this webhook. Either
                                  service or url must be specified.

                                  If the webhook is running within the cluster, then you should use `service`.
                                properties:
                                  name:
                                    description: |-
                                      name is the name of the service.
                                      Required
                                    type: string
                                  namespace:
                                    description: |-
                                      namespace is the namespace of the service.
                                      Required
                                    type: string
                                  path:
                                    description: path is an optional URL path at which
                                      the webhook will be contacted.
                                    type: string
                                  port:
                                    description: |-
                                      port is an optional service port at which the webhook will be contacted.
                                      `port` should be a valid port number (1-65535, inclusive).
                                      Defaults to 443 for backward compatibility.
                                    format: int32
                                    type: integer
                                required:
                                - name
                                - namespace
                                type: object
                              url:
                                description: |-
                                  url gives the location of the webhook, in standard URL form
                                  (`scheme://host:port/path`). Exactly one of `url` or `service`
                                  must be specified.

                                  The `host` should not refer to a service running in the cluster; use
                                  the `service` field instead. The host might be resolved via external
                                  DNS in some apiservers (e.g., `kube-apiserver` cannot resolve
                                  in-cluster DNS as that would be a layering violation). `host` may
                                  also be an IP address.

                                  Please note that using `localhost` or `127.0.0.1` as a `host` is
                                  risky unless you take great care to run this webhook on all hosts
                                  which run an apiserver which might need to make calls to this
                                  webhook. Such installs are likely to be non-portable, i.e., not easy
                                  to turn up in a new cluster.

                                  The scheme must be "https"; the URL must begin with "https://".

                                  A path is optional, and if present may be any string permissible in
                                  a URL. You may use the path to pass an arbitrary string to the
                                  webhook, for example, a cluster identifier.

                                  Attempting to use a user or basic auth e.g. "user:password@" is not
                                  allowed. Fragments ("#...") and query parameters ("?...") are not
                                  allowed, either.
                                type: string
                            type: object
                          conversionReviewVersions:
                            description: |-
                              conversionReviewVersions is an ordered list of preferred `ConversionReview`
                              versions the Webhook expects. The API server will use the first version in
                              the list which it supports. If none of the versions specified in this list
                              are supported by API server, conversion will fail for the custom resource.
                              If a persisted Webhook configuration specifies allowed versions and does not
                              include any versions known to the API Server, calls to the webhook will fail.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - conversionReviewVersions
                        type: object
                    type: object
                  kind:
                    description: Kind is the name of the kind, such as Postgres.
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: is immutable
                      rule: self == oldSelf
                  nameRule:
                    description: NameRule is a CEL condition on an application's name,
                      which it sees as self.
                    properties:
                      message:
                        type: string
                      rule:
                        type: string
                    required:
                    - rule
                    type: object
                  openAPISchema:
                    description: |-
                      OpenAPISchema is the schema of spec, as JSON text, for a kind with the one version v1alpha1.
                      With neither this nor versions, any spec is accepted.
                    type: string
                  platformOnly:
                    description: PlatformOnly keeps the kind out of the tenant admin
                      and installer roles.
                    type: boolean
                  plural:
                    description: Plural is the name of the resource in URLs and RBAC
                      rules.
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: is immutable
                      rule: self == oldSelf
                  shortNames:
                    description: ShortNames are abbreviations for kubectl.
                    items:
                      type: string
                    type: array
                  singular:
                    description: Singular defaults to the kind in lower case.
                    type: string
                  versions:
                    description: Versions takes the place of openAPISchema.
                    items:
                      description: Version is one API version of a kind.
                      properties:
                        additionalPrinterColumns:
                          description: AdditionalPrinterColumns follow the default
                            columns in kubectl's tables.
                          items:
                            description: CustomResourceColumnDefinition specifies
                              a column for server side printing.
                            properties:
                              description:
                                description: description is a human readable description
                                  of this column.
                                type: string
                              format:
                                description: |-
                                  format is an optional OpenAPI type definition for this column. The 'name' format is applied
                                  to the primary identifier column to assist in clients identifying column is the resource name.
                                  See https://github.com/OAI/OpenAPI-Specification/blob/master/versions/2.0.md#data-types for details.
                                type: string
                              jsonPath:
                                description: |-
                                  jsonPath is a simple JSON path (i.e. with array notation) which is evaluated against
                                  each custom resource to produce the value for this column.
                                type: string
                              name:
                                description: name is a human readable name for the
                                  column.
                                type: string
                              priority:
                                description: |-
                                  priority is an integer defining the relative importance of this column compared to others. Lower
                                  numbers are considered higher priority. Columns that may be omitted in limited space scenarios
                                  should be given a priority greater than 0.
                                format: int32
                                type: integer
                              type:
                                description: |-
                                  type is an OpenAPI type definition for this column.
                                  See https://github.com/OAI/OpenAPI-Specification/blob/master/versions/2.0.md#data-types for details.
                                type: string
                            required:
                            - jsonPath
                            - name
                            - type
                            type: object
                          type: array
                        deprecated:
                          description: Deprecated sends a warning to clients that
                            use the version.
                          type: boolean
                        deprecationWarning:
                          description: DeprecationWarning replaces the default warning.
                          type: string
                        name:
                          type: string
                        scale:
                          description: Scale enables the scale subresource.
                          properties:
                            specReplicasPath:
                              description: SpecReplicasPath is the JSON path of the
                                replica count, such as .spec.replicas.
                              type: string
                          required:
                          - specReplicasPath
                          type: object
                        schema:
                          description: Schema is the OpenAPI v3 schema of spec. Without
                            it any spec is accepted.
                          x-kubernetes-preserve-unknown-fields: true
                        selectableFields:
                          description: SelectableFields may be used in field selectors.
                          items:
                            description: SelectableField specifies the JSON path of
                              a field that may be used with field selectors.
                            properties:
                              jsonPath:
                                description: |-
                                  jsonPath is a simple JSON path which is evaluated against each custom resource to produce a
                                  field selector value.
                                  Only JSON paths without the array notation are allowed.
                                  Must point to a field of type string, boolean or integer. Types with enum values
                                  and strings with formats are allowed.
                                  If jsonPath refers to absent field in a resource, the jsonPath evaluates to an empty string.
                                  Must not point to metdata fields.
                                  Required.
                                type: string
                            required:
                            - jsonPath
                            type: object
                          type: array
                        served:
                          description: Served makes the version available to clients.
                          type: boolean
                        storage:
                          description: Storage marks the one version whose spec is
                            the chart's values.
                          type: boolean
                      required:
                      - name
                      type: object
                    type: array
                required:
                - kind
                - plural
                type: object
              dashboard:
                description: Dashboard is how consoles present the kind.
                properties:
                  category:
                    type: string
                  connect:
                    description: Connect is how users reach an application from their
                      own machine.
                    properties:
                      command:
                        description: Command starts a client on that local port. It
                          has the variables of "chandler credentials -o env".
                        maxLength: 1024
                        type: string
                      forward:
                        description: Forward is the [LOCAL:]PORT of "chandler port-forward".
                        pattern: ^([0-9]{1,5}:)?[a-z0-9][-a-z0-9]{0,14}$
                        type: string
                    required:
                    - command
                    - forward
                    type: object
                  description:
                    type: string
                  icon:
                    description: Icon is a base64-encoded SVG image.
                    type: string
                  keysOrder:
                    description: KeysOrder lists the paths of the fields that a form
                      shows first.
                    items:
                      items:
                        type: string
                      type: array
                    type: array
                  module:
                    type: boolean
                  name:
                    description: Name is the fixed name of a kind that exists once
                      in a namespace.
                    type: string
                  plural:
                    description: Plural is the display name of several.
                    type: string
                  singular:
                    description: Singular is the display name of one application.
                    type: string
                  singularResource:
                    type: boolean
                  tabs:
                    items:
                      type: string
                    type: array
                  tags:
                    items:
                      type: string
                    type: array
                  weight:
                    description: Weight orders kinds within a category, lowest first.
                    format: int32
                    type: integer
                type: object
              ingresses:
                description: Ingresses chooses which of a release's Ingresses its
                  users may read.
                properties:
                  exclude:
                    items:
                      description: |-
                        ResourceSelector matches objects by labels and by name. Names and label values are Go templates
                        over .name, .namespace, .kind and .release.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                        resourceNames:
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                  include:
                    items:
                      description: |-
                        ResourceSelector matches objects by labels and by name. Names and label values are Go templates
                        over .name, .namespace, .kind and .release.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                        resourceNames:
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                type: object
              offeredTo:
                description: OfferedTo selects the namespaces that may order the kind.
                  The default is all. What exists elsewhere stays editable.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              operations:
                description: Operations are how applications restart, rotate their
                  passwords, pause and are backed up.
                properties:
                  backup:
                    description: Backup gets an application's data out and in again.
                      Without it the kind has no backups.
                    properties:
                      container:
                        description: Container is where the commands run. The default
                          is the pod's first.
                        maxLength: 63
                        type: string
                      dump:
                        description: Dump writes all of the data to its standard output,
                          and exits with 0 only if it has.
                        items:
                          maxLength: 16384
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                      restore:
                        description: Restore replaces the data with a dump from its
                          standard input. The application's passwords stay as they
                          are.
                        items:
                          maxLength: 16384
                          type: string
                        maxItems: 64
                        minItems: 1
                        type: array
                      type:
                        description: Type is that of the monitor which selects the
                          pods to choose from, such as primary. The default is all
                          pods.
                        maxLength: 253
                        type: string
                    required:
                    - dump
                    - restore
                    type: object
                  cannotPause:
                    description: CannotPause says why nothing stops the kind's pods.
                      A request to pause is refused with these words.
                    maxLength: 256
                    type: string
                  pause:
                    description: Pause leaves pausing to the chart. Without it, the
                      release's own controllers go to zero.
                    properties:
                      values:
                        description: Values take the place of the application's own
                          for as long as it is paused.
                        x-kubernetes-preserve-unknown-fields: true
                      when:
                        description: |-
                          When is a CEL condition, in which self is the application's spec in the storage version.
                          An application for which it is false is paused as if the definition had no operations.pause.
                        type: string
                    required:
                    - values
                    type: object
                  restart:
                    description: Restart leaves restarts to the chart. Without it,
                      the release's own controllers replace their pods.
                    properties:
                      stamp:
                        description: |-
                          Stamp is the path of that value, such as auth.rotatedAt. It takes the time of each request.
                          Applications neither show nor set it.
                        maxLength: 256
                        pattern: ^[^.]+(\.[^.]+)*$
                        type: string
                      when:
                        description: |-
                          When is a CEL condition, in which self is the application's spec in the storage version. Only restart has it.
                          An application for which it is false is restarted as if the definition had no operations.restart.
                        type: string
                    required:
                    - stamp
                    type: object
                  rotate:
                    description: Rotate has the chart replace its passwords. Without
                      it the kind cannot rotate.
                    properties:
                      stamp:
                        description: |-
                          Stamp is the path of that value, such as auth.rotatedAt. It takes the time of each request.
                          Applications neither show nor set it.
                        maxLength: 256
                        pattern: ^[^.]+(\.[^.]+)*$
                        type: string
                      when:
                        description: |-
                          When is a CEL condition, in which self is the application's spec in the storage version. Only restart has it.
                          An application for which it is false is restarted as if the definition had no operations.restart.
                        type: string
                    required:
                    - stamp
                    type: object
                type: object
              plan:
                description: |-
                  Plan is a CEL expression that gives the name of an application's plan, or "" for none. A plan has a fixed monthly
                  price, which covers the application's pods, volumes and load balancers.
                type: string
              preview:
                description: Preview marks a kind that has never been run on its real
                  program. That is said wherever it is offered.
                type: boolean
              release:
                description: Release is how an application becomes a HelmRelease.
                properties:
                  chart:
                    description: Chart names a chart in a repository, in place of
                      chartRef.
                    properties:
                      allowedVersions:
                        description: AllowedVersions is a semver range that bounds
                          the appVersion of applications.
                        maxLength: 1024
                        type: string
                      name:
                        type: string
                      sourceRef:
                        description: |-
                          CrossNamespaceObjectReference contains enough information to let you locate
                          the typed referenced object at cluster level.
                        properties:
                          apiVersion:
                            description: APIVersion of the referent.
                            type: string
                          kind:
                            description: Kind of the referent.
                            enum:
                            - HelmRepository
                            - GitRepository
                            - Bucket
                            type: string
                          name:
                            description: Name of the referent.
                            maxLength: 253
                            minLength: 1
                            type: string
                          namespace:
                            description: Namespace of the referent.
                            maxLength: 63
                            minLength: 1
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      version:
                        description: Version is a version or a semver range. The default
                          is the newest.
                        type: string
                    required:
                    - name
                    - sourceRef
                    type: object
                  chartRef:
                    description: ChartRef refers to a Flux source that is itself a
                      chart.
                    properties:
                      apiVersion:
                        description: APIVersion of the referent.
                        type: string
                      kind:
                        description: Kind of the referent.
                        enum:
                        - OCIRepository
                        - HelmChart
                        - ExternalArtifact
                        type: string
                      name:
                        description: Name of the referent.
                        maxLength: 253
                        minLength: 1
                        type: string
                      namespace:
                        description: |-
                          Namespace of the referent, defaults to the namespace of the Kubernetes
                          resource object that contains the reference.
                        maxLength: 63
                        minLength: 1
                        type: string
                    required:
                    - kind
                    - name
                    type: object
                  healthCheckExprs:
                    description: HealthCheckExprs tell Flux when the chart's custom
                      resources are healthy.
                    items:
                      description: CustomHealthCheck defines the health check for
                        custom resources.
                      properties:
                        apiVersion:
                          description: APIVersion of the custom resource under evaluation.
                          type: string
                        current:
                          description: |-
                            Current is the CEL expression that determines if the status
                            of the custom resource has reached the desired state.
                          type: string
                        failed:
                          description: |-
                            Failed is the CEL expression that determines if the status
                            of the custom resource has failed to reach the desired state.
                          type: string
                        inProgress:
                          description: |-
                            InProgress is the CEL expression that determines if the status
                            of the custom resource has not yet reached the desired state.
                          type: string
                        kind:
                          description: Kind of the custom resource under evaluation.
                          type: string
                      required:
                      - apiVersion
                      - current
                      type: object
                    type: array
                  keepFields:
                    description: |-
                      KeepFields are the values, such as persistence.keep, that decide what the chart keeps when it is
                      uninstalled. An application is not deleted while an edit of one has yet to reach Helm.
                    items:
                      maxLength: 256
                      pattern: ^[^.]+(\.[^.]+)*$
                      type: string
                    maxItems: 32
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels are put on each release.
                    type: object
                  prefix:
                    default: ""
                    description: Prefix goes before an application's name to make
                      the name of its release.
                    maxLength: 52
                    type: string
                    x-kubernetes-validations:
                    - message: is immutable
                      rule: self == oldSelf
                  serviceAccountName:
                    description: |-
                      ServiceAccountName is the account that installs the chart. The default is chandler-installer,
                      which is bound to its namespace; the empty string is Flux's own identity.
                    type: string
                  values:
                    description: Values are fixed by the platform. Applications neither
                      show nor set them.
                    x-kubernetes-preserve-unknown-fields: true
                  valuesFrom:
                    description: ValuesFrom are defaults, from the application's namespace,
                      that its spec overrides.
                    items:
                      description: |-
                        ValuesReference contains a reference to a resource containing Helm values,
                        and optionally the key they can be found at.
                      properties:
                        kind:
                          description: Kind of the values referent, valid values are
                            ('Secret', 'ConfigMap').
                          enum:
                          - Secret
                          - ConfigMap
                          type: string
                        literal:
                          description: |-
                            Literal marks this ValuesReference as a literal value. When set in
                            combination with TargetPath, the referenced value is merged at the target
                            path without interpreting Helm's `--set` syntax (commas, brackets, dots,
                            equal signs, etc.), mirroring the behavior of `helm --set-literal`. This
                            is the only safe way to inject arbitrary file content (config files, JSON
                            blobs, multi-line strings containing special characters) through
                            `valuesFrom`. Has no effect when TargetPath is empty: in that mode the
                            referenced value is always YAML-merged at the root.
                          type: boolean
                        name:
                          description: |-
                            Name of the values referent. Should reside in the same namespace as the
                            referring resource.
                          maxLength: 253
                          minLength: 1
                          type: string
                        optional:
                          description: |-
                            Optional marks this ValuesReference as optional. When set, a not found error
                            for the values reference is ignored, but any ValuesKey, TargetPath or
                            transient error will still result in a reconciliation failure.
                          type: boolean
                        targetPath:
                          description: |-
                            TargetPath is the YAML dot notation path the value should be merged at. When
                            set, the ValuesKey is expected to be a single flat value. Defaults to 'None',
                            which results in the values getting merged at the root.
                          maxLength: 250
                          pattern: ^([a-zA-Z0-9_\-.\\\/]|\[[0-9]{1,5}\])+$
                          type: string
                        valuesKey:
                          description: |-
                            ValuesKey is the data key where the values.yaml or a specific value can be
                            found at. Defaults to 'values.yaml'.
                          maxLength: 253
                          pattern: ^[\-._a-zA-Z0-9]+$
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                  waitStrategy:
                    description: WaitStrategy is how Flux waits for the chart's objects.
                    enum:
                    - poller
                    - legacy
                    type: string
                type: object
              requires:
                description: Requires lists the APIs that the chart needs. An order
                  that needs one which the cluster lacks is refused.
                items:
                  description: |-
                    Requirement is what an application needs: an API that the platform has to install, such as an operator's,
                    or a version of the chart. It has one of resource and chartVersions.
                  properties:
                    chartVersions:
                      description: ChartVersions is a range, such as ">=1.3.0". It
                        keeps a spec from charts that would ignore a part of it.
                      maxLength: 256
                      type: string
                    message:
                      description: Message tells a tenant whose order is refused what
                        is missing, or what to order instead.
                      maxLength: 1024
                      type: string
                    resource:
                      description: 'Resource is a plural and its group, as in the
                        name of a CRD: clusters.postgresql.cnpg.io. Any version will
                        do.'
                      maxLength: 317
                      type: string
                    when:
                      description: |-
                        When is a CEL condition, in which self is the application's spec in the storage version.
                        Without it, the requirement holds for every application.
                      type: string
                  type: object
                maxItems: 16
                type: array
              reserves:
                description: Reserves says what an application will hold, so that
                  one which cannot run is refused.
                items:
                  description: |-
                    Reservation is what one type of an application's workloads will hold. Each field but Type and Kind is a CEL
                    expression, in which self is the application's spec in the storage version.
                  properties:
                    count:
                      description: Count is how many there are. The default is 1.
                      type: string
                    cpu:
                      description: CPU is what each one's pod requests, as a quantity
                        or a number.
                      type: string
                    kind:
                      description: Kind is the kind of that monitor, if it is not
                        the application's kind in lower case. Prices can depend on
                        it.
                      maxLength: 253
                      type: string
                    loadBalancers:
                      description: LoadBalancers is the number of LoadBalancer Services,
                        whatever the count.
                      type: string
                    memory:
                      description: Memory is what each one's pod requests.
                      type: string
                    storage:
                      description: Storage is the size of each one's volume.
                      type: string
                    storageClass:
                      description: StorageClass is the class of those volumes. An
                        empty result means the cluster's default.
                      type: string
                    type:
                      description: Type is the type of the monitor that selects these
                        workloads, such as primary.
                      maxLength: 253
                      minLength: 1
                      type: string
                  required:
                  - type
                  type: object
                maxItems: 32
                type: array
              rollout:
                description: Rollout is how a change of this definition reaches existing
                  applications.
                properties:
                  canary:
                    description: Canary selects the namespaces whose applications
                      go first. No other starts until they are ready again.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  maxFailed:
                    description: MaxFailed is the number of failed upgrades at which
                      the rollout halts. The default is 1.
                    format: int32
                    minimum: 1
                    type: integer
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      MaxUnavailable is how many applications may be upgrading at once: a number, or a percentage that is
                      rounded down to at least 1. The default is 10%.
                    x-kubernetes-int-or-string: true
                type: object
              secrets:
                description: Secrets chooses which of a release's Secrets its users
                  may read.
                properties:
                  exclude:
                    items:
                      description: |-
                        ResourceSelector matches objects by labels and by name. Names and label values are Go templates
                        over .name, .namespace, .kind and .release.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                        resourceNames:
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                  include:
                    items:
                      description: |-
                        ResourceSelector matches objects by labels and by name. Names and label values are Go templates
                        over .name, .namespace, .kind and .release.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                        resourceNames:
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                type: object
              services:
                description: Services chooses which of a release's Services its users
                  may read.
                properties:
                  exclude:
                    items:
                      description: |-
                        ResourceSelector matches objects by labels and by name. Names and label values are Go templates
                        over .name, .namespace, .kind and .release.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                        resourceNames:
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                  include:
                    items:
                      description: |-
                        ResourceSelector matches objects by labels and by name. Names and label values are Go templates
                        over .name, .namespace, .kind and .release.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                        resourceNames:
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                type: object
              workloads:
                description: Workloads gives monitors to a chart that ships none.
                items:
                  description: WorkloadTemplate becomes one WorkloadMonitor for each
                    application.
                  properties:
                    minReplicas:
                      description: MinReplicas is how many pods must be ready for
                        the monitor to be operational.
                      format: int32
                      minimum: 0
                      type: integer
                    selector:
                      additionalProperties:
                        type: string
                      description: Selector holds labels. Its values are Go templates
                        over .name, .namespace, .kind and .release.
                      type: object
                    type:
                      description: Type is the role of the selected objects, such
                        as primary.
                      type: string
                  required:
                  - selector
                  - type
                  type: object
                type: array
            required:
            - application
            - release
            type: object
          status:
            description: ApplicationDefinitionStatus is written by the controller.
            properties:
              accepted:
                description: Accepted is the last valid form of the definition, and
                  the one that is served.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations are those that affect releases.
                    type: object
                  format:
                    description: Format is the version of this record's layout.
                    format: int32
                    type: integer
                  generation:
                    description: Generation is the definition's generation when the
                      snapshot was taken.
                    format: int64
                    type: integer
                  spec:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - format
                - generation
                - spec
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
              failedApplications:
                description: |-
                  FailedApplications names, as NAMESPACE/NAME, up to 100 applications that the present rollout has broken.
                  One that is deleted stays until the rollout ends, so that its deletion does not lift a halt.
                items:
                  type: string
                type: array
              fluxWaits:
                description: FluxWaits says why Flux must wait for the chart's objects,
                  if the controller has found that it must.
                type: string
              observedGeneration:
                format: int64
                type: integer
              rollingOutAgain:
                description: |-
                  RollingOutAgain is true while a form that has been rolled out in full is rolled out once more and has broken
                  nothing, as after an upgrade of Chandler. An undo can still return to such a form.
                type: boolean
              rollout:
                description: Rollout counts the kind's releases.
                properties:
                  failed:
                    description: Failed releases were ready before they were given
                      the settings, and are broken now.
                    format: int32
                    type: integer
                  held:
                    description: Held releases are on another chart, and wait for
                      the switch to be acknowledged.
                    format: int32
                    type: integer
                  pinned:
                    description: Pinned releases stay where their appVersion holds
                      them.
                    format: int32
                    type: integer
                  total:
                    description: Total is the number of releases.
                    format: int32
                    type: integer
                  updated:
                    description: Updated releases have the definition's settings.
                      One that was ready before it got them has been ready since.
                    format: int32
                    type: integer
                  updating:
                    description: Updating releases have been given the settings, and
                      are yet to be ready again.
                    format: int32
                    type: integer
                required:
                - held
                - pinned
                - total
                - updated
                type: object
              storedVersions:
                description: StoredVersions are the versions that releases may hold
                  values in.
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
