# API group of application kinds.
appsGroup: apps.cozystack.io

usageStore:
  url: ""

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
    size: 10Gi
    storageClassName: ""
    resources: {}

# For processes that run outside the cluster, as in the sandbox. With a host, the chart makes no pods,
# and the server's Service leads to that host and port.
external:
  host: ""
  serverPort: 443

# Release prefixes of the kinds that install as Flux itself. Only cluster-wide rights can write their Helm records.
guardedReleasePrefixes: [tenant-]
