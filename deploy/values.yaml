# The image of all processes. None is published: build and push your own (docs/install.md).
# Empty means localhost/chandler:<appVersion>, for an image that was loaded onto the nodes.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# API group of application kinds.
appsGroup: apps.cozystack.io
# The account that installs charts whose definition names none. "" is Flux's own identity.
defaultServiceAccount: chandler-installer
# Secret/NAME or ConfigMap/NAME with default values, for definitions that set no valuesFrom.
defaultValuesFrom: []
# Release prefixes of the kinds that install as Flux itself. Only cluster-wide rights can write their Helm records.
guardedReleasePrefixes: [tenant-]
# Create namespace tenant-root, where the first Tenants go. It is never deleted.
rootTenant: true

# true leaves user and group IDs to the cluster, and false fixes them. auto looks for OpenShift's API,
# which --export cannot see.
openShift: auto

# json or text.
logFormat: json

# Where pods run, those of the dedicated stores too.
priorityClassName: ""
nodeSelector: {}
tolerations: []

server:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
  extraArgs: []
  port: 8443
  # For a kube-apiserver that cannot reach pods' addresses. Each replica then needs a node with the port free.
  hostNetwork: false
  # With hostNetwork, the addresses from which the dedicated stores take connections. Empty means any.
  nodeCIDRs: []
  # The content of an audit Policy, such as {rules: [...]}. Its events go to standard output.
  auditPolicy: {}

controller:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  extraArgs: []
  # Create the definitions of the built-in kinds.
  seedCatalog: true
  # Which of them, such as [postgres]. Empty is all. Tenant is always one, and a kind that exists is never removed.
  catalogKinds: []
  # Settings of their charts, such as imageRegistry; see docs/catalog.md.
  catalogValues: {}
  # The content of a file for --config: definitions to keep in the cluster.
  config: {}

# 0 replicas leave the console out.
console:
  replicas: 2
  resources:
    requests: {cpu: 20m, memory: 64Mi}
  extraArgs: []
  # A Secret whose entry "key" has 32 or more random bytes, for sessions. Empty makes one, which is new
  # each time the chart is rendered without a cluster, as by --export or Argo CD.
  sessionKeySecret: ""

# Usage stores and metering; see docs/metering.md. With no store, metering is off.
billing:
  vcpuRatio: "1"
  stores: []
  secretName: ""
  alerts:
    enabled: false
    labels: {}
  dedicated:
    enabled: false
    replicas: 2
    image: victoriametrics/victoria-metrics:v1.151.0
    retention: 5y
    # Both can change later; docs/install.md says how. No class means the cluster's default.
    size: 10Gi
    storageClassName: ""
    # A Secret whose entry "password" guards the stores. Empty makes one, which is new each time the chart
    # is rendered without a cluster, as by --export or Argo CD.
    passwordSecret: ""
    resources:
      requests: {cpu: 50m, memory: 256Mi}

# Backups of applications' data; see docs/backup-setup.md. They are on once s3 or volume is set.
backup:
  # true runs the backup controller without either, for BackupLocations that you write yourself.
  enabled: false
  # {endpoint, bucket, credentialsSecret}, and if need be prefix and region.
  s3: {}
  # A claim that is never deleted. No class means the cluster's default.
  volume:
    enabled: false
    size: 200Gi
    storageClassName: ""
    # A claim in Chandler's namespace to use in place of a new one.
    existingClaim: ""
  # A Secret whose entry "key" is an age key. It is made if it is missing and the store has no backups.
  keySecret: chandler-backup-key
  # namespaceSize (50Gi), namespaceBackups (1000) and timeoutSeconds (14400).
  limits: {}
  alerts:
    enabled: false
    labels: {}
  resources:
    requests: {cpu: 50m, memory: 128Mi}
  extraArgs: []

# For processes that run outside the cluster, as in the sandbox. With a host, the chart makes no pods
# for them, and the server's Service leads to that host and port.
external:
  host: ""
  serverPort: 443
