# What KWOK does in place of kubelets, a storage driver and a load balancer.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: node-up}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
    - {key: .status.phase, operator: NotIn, values: [Running]}
  next:
    statusTemplate: |
      phase: Running
      conditions:
      - {type: Ready, status: "True", reason: Simulated, lastHeartbeatTime: {{ Now | Quote }}, lastTransitionTime: {{ Now | Quote }}}
      addresses:
      - {type: InternalIP, address: {{ NodeIP | Quote }}}
      daemonEndpoints: {kubeletEndpoint: {Port: {{ NodePort }}}}
      nodeInfo: {kubeletVersion: simulated, operatingSystem: linux, architecture: amd64}
---
# The API server allows a resize only where a container's status has resources, even empty ones.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-run}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Pending]}
    - {key: '.metadata.annotations["sandbox.chandler.io/hold"]', operator: NotIn, values: ["true"]}
  next:
    statusTemplate: |
      {{ $now := Now | Quote }}
      phase: Running
      startTime: {{ $now }}
      hostIP: {{ NodeIP | Quote }}
      podIP: {{ PodIPWith .spec.nodeName false .metadata.uid .metadata.name .metadata.namespace | Quote }}
      conditions:
      - {type: Initialized, status: "True", lastTransitionTime: {{ $now }}}
      - {type: ContainersReady, status: "True", lastTransitionTime: {{ $now }}}
      - {type: Ready, status: "True", lastTransitionTime: {{ $now }}}
      initContainerStatuses:
      {{ range .spec.initContainers }}
      - name: {{ .name | Quote }}
        image: {{ .image | Quote }}
        resources: {}
        ready: true
        {{ if .restartPolicy }}
        started: true
        state: {running: {startedAt: {{ $now }}}}
        {{ else }}
        state: {terminated: {exitCode: 0, reason: Completed, startedAt: {{ $now }}, finishedAt: {{ $now }}}}
        {{ end }}
      {{ end }}
      containerStatuses:
      {{ range .spec.containers }}
      - {name: {{ .name | Quote }}, image: {{ .image | Quote }}, resources: {}, ready: true, started: true, state: {running: {startedAt: {{ $now }}}}}
      {{ end }}
---
# The pods of Jobs and of Helm's hooks succeed at once.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-succeed}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Running]}
    - {key: '.metadata.labels["batch.kubernetes.io/job-name"] // .metadata.annotations["helm.sh/hook"]', operator: Exists}
    - {key: '.metadata.annotations["sandbox.chandler.io/hold"]', operator: NotIn, values: ["true"]}
  next:
    statusTemplate: |
      {{ $now := Now | Quote }}
      phase: Succeeded
      conditions:
      - {type: ContainersReady, status: "False", reason: PodCompleted, lastTransitionTime: {{ $now }}}
      - {type: Ready, status: "False", reason: PodCompleted, lastTransitionTime: {{ $now }}}
      containerStatuses:
      {{ range .spec.containers }}
      - name: {{ .name | Quote }}
        image: {{ .image | Quote }}
        state: {terminated: {exitCode: 0, reason: Completed, startedAt: {{ $now }}, finishedAt: {{ $now }}}}
      {{ end }}
---
# A pod with no grace period left goes by itself. KWOK deletes by name, so it could only hit the next pod of that name.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-remove}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - {key: '.metadata.deletionGracePeriodSeconds > 0 | tostring', operator: In, values: ["true"]}
  next: {delete: true}
---
# Makes or grows a claim's volume. Kubernetes' own controller asks for it, binds it and releases it.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: volume-provision}
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolumeClaim}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: '.spec.resources.requests.storage != .status.capacity.storage | tostring', operator: In, values: ["true"]}
    - {key: '.metadata.annotations["volume.kubernetes.io/storage-provisioner"]', operator: In, values: [sandbox.chandler.io]}
  steps:
  - apply:
      template: |
        apiVersion: v1
        kind: PersistentVolume
        metadata:
          name: pvc-{{ .metadata.uid }}
          annotations: {pv.kubernetes.io/provisioned-by: sandbox.chandler.io}
        spec:
          storageClassName: {{ .spec.storageClassName | Quote }}
          capacity: {storage: {{ .spec.resources.requests.storage | Quote }}}
          accessModes: [{{ range .spec.accessModes }}{{ . }}, {{ end }}]
          volumeMode: {{ .spec.volumeMode }}
          persistentVolumeReclaimPolicy: Delete
          csi: {driver: sandbox.chandler.io, volumeHandle: {{ .metadata.uid | Quote }}}
          claimRef:
            apiVersion: v1
            kind: PersistentVolumeClaim
            namespace: {{ .metadata.namespace | Quote }}
            name: {{ .metadata.name | Quote }}
            uid: {{ .metadata.uid | Quote }}
  - patch:
      subresource: status
      root: status
      template: |
        capacity: {storage: {{ .spec.resources.requests.storage | Quote }}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: volume-remove}
spec:
  resourceRef: {apiGroup: v1, kind: PersistentVolume}
  selector:
    matchExpressions:
    - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - {key: .status.phase, operator: In, values: [Released]}
    - {key: .spec.csi.driver, operator: In, values: [sandbox.chandler.io]}
    - {key: .spec.persistentVolumeReclaimPolicy, operator: In, values: [Delete]}
  steps:
  - delete: true
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: load-balancer-up}
spec:
  resourceRef: {apiGroup: v1, kind: Service}
  selector:
    matchExpressions:
    - {key: .spec.type, operator: In, values: [LoadBalancer]}
    - {key: .status.loadBalancer.ingress, operator: DoesNotExist}
    - {key: '.metadata.annotations["sandbox.chandler.io/hold"]', operator: NotIn, values: ["true"]}
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        loadBalancer: {ingress: [{ip: {{ .spec.clusterIP | Quote }}}]}
