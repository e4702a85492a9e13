apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/node/sockets/containerd.sock
authentication:
  x509: {clientCAFile: /run/config/ca.crt}
clusterDNS: [{{ .Address }}]
clusterDomain: {{ .Domain }}
resolvConf: /run/config/resolv.conf
volumePluginDir: /var/lib/kubelet/volume-plugins
makeIPTablesUtilChains: false

# The node has no cgroup of its own. What it could measure is the whole machine's, so it evicts nothing.
cgroupsPerQOS: false
enforceNodeAllocatable: []
failCgroupV1: false
failSwapOn: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: "0%"}
# An image that was loaded could not be pulled again.
imageGCHighThresholdPercent: 100

# Edited Secrets reach pods, and crashed containers return, sooner than on a cluster.
syncFrequency: 10s
crashLoopBackOff: {maxContainerRestartPeriod: 10s}
