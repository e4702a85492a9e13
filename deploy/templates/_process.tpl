{{- /*
The Deployment and disruption budget of one process. Takes the root context, the process's name, and
as "own" what sets it apart: args, ports, health (port, scheme, live, ready), annotations, volumes, volumeMounts,
hostNetwork, delaysItself if it needs no pause before SIGTERM, and alone if it is one pod that writes to a volume.
*/}}
{{- define "chandler.process" -}}
{{- $values := .root.Values }}
{{- $process := index $values .name }}
{{- $own := fromYaml .own }}
{{- with $own.Error }}{{ fail . }}{{ end }}
{{- $health := $own.health }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "chandler.metadata" . | nindent 2 }}
spec:
  replicas: {{ $own.alone | default false | ternary 1 $process.replicas }}
  strategy:
    {{- if $own.alone }}
    type: Recreate
    {{- else if $own.hostNetwork }}
    # Every node may have its port taken, so an old pod has to go before a new one can come.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels: {{- include "chandler.labels" .name | nindent 6 }}
  template:
    metadata:
      labels: {{- include "chandler.labels" .name | nindent 8 }}
      {{- with $own.annotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: chandler-{{ .name }}
      terminationGracePeriodSeconds: 75
      enableServiceLinks: false
      {{- if $own.hostNetwork }}
      hostNetwork: true
      # The stores have names that only the cluster's DNS knows.
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- include "chandler.placement" $values | nindent 6 }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "chandler.labels" $.name | nindent 12 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        {{- if include "chandler.fixedIDs" .root }}
        runAsUser: 65532
        runAsGroup: 65532
        {{- if $own.alone }}
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: {{ .name }}
        image: {{ $values.image | default (print "localhost/chandler:" .root.Chart.AppVersion) | quote }}
        imagePullPolicy: {{ $values.imagePullPolicy | default "IfNotPresent" }}
        args: {{- concat (list .name) $own.args ($process.extraArgs | default list) | toYaml | nindent 8 }}
        ports: {{ toJson $own.ports }}
        startupProbe:
          httpGet: {path: {{ $health.live }}, port: {{ $health.port }}, scheme: {{ $health.scheme }}}
          periodSeconds: 2
          failureThreshold: 150
        livenessProbe:
          httpGet: {path: {{ $health.live }}, port: {{ $health.port }}, scheme: {{ $health.scheme }}}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: {{ $health.ready }}, port: {{ $health.port }}, scheme: {{ $health.scheme }}}
          timeoutSeconds: 5
          periodSeconds: 5
        {{- if not $own.delaysItself }}
        # A pod goes on serving until the Service has stopped sending it connections.
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        {{- end }}
        resources: {{ toJson ($process.resources | default dict) }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts: {{ append ($own.volumeMounts | default list) (dict "name" "tmp" "mountPath" "/tmp") | toJson }}
      volumes: {{ append ($own.volumes | default list) (dict "name" "tmp" "emptyDir" (dict "sizeLimit" "64Mi")) | toJson }}
{{- if not $own.alone }}
---
{{ include "chandler.budget" . }}
{{- end }}
{{- end }}

{{- /* The fields that every pod's spec takes from the values, which are the argument. */}}
{{- define "chandler.placement" -}}
{{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
{{- with index $ $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{- /* Takes the root context and a component's name. */}}
{{- define "chandler.budget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "chandler.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "chandler.labels" .name | nindent 6 }}
{{- end }}
