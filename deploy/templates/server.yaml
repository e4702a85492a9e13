{{- define "chandler.server" }}
{{- $port := .Values.server.port | default 8443 | int }}
hostNetwork: {{ .Values.server.hostNetwork | default false }}
args:
- --bind-address=0.0.0.0
- --secure-port={{ $port }}
{{ include "chandler.platformArgs" . }}
ports:
- {name: https, containerPort: {{ $port }}}
health: {port: https, scheme: HTTPS, live: /livez, ready: /readyz}
volumeMounts: {{- include "chandler.billing.volumeMounts" . | nindent 0 }}
volumes: {{- include "chandler.billing.volumes" . | nindent 0 }}
{{- end }}
apiVersion: v1
kind: Service
metadata: {{- include "chandler.metadata" (dict "root" . "name" "server") | nindent 2 }}
spec:
{{- if .Values.external.host }}
  type: ExternalName
  externalName: {{ quote .Values.external.host }}
  ports:
  - {name: https, port: {{ .Values.external.serverPort }}}
{{- else }}
  {{- if .Values.server.hostNetwork }}
    {{- $label := "pod-security.kubernetes.io/enforce" }}
    {{- $level := lookup "v1" "Namespace" "" .Release.Namespace | dig "metadata" "labels" $label "privileged" }}
    {{- if ne $level "privileged" }}
      {{- fail (printf "server.hostNetwork: Pod Security level %s forbids it; run kubectl label --overwrite namespace %s %s=privileged" $level .Release.Namespace $label) }}
    {{- end }}
  {{- end }}
  selector: {{- include "chandler.labels" "server" | nindent 4 }}
  ports:
  - {name: https, port: 443, targetPort: https}
---
{{ include "chandler.process" (dict "root" . "name" "server" "own" (include "chandler.server" .)) }}
{{- end }}
