{{- define "chandler.server" }}
{{- $port := .Values.server.port | default 8443 | int }}
hostNetwork: {{ .Values.server.hostNetwork | default false }}
delaysItself: true
args:
- --shutdown-delay=5s
- --bind-address=0.0.0.0
- --secure-port={{ $port }}
{{- if .Values.server.auditPolicy }}
- --audit-policy-file=/etc/chandler/audit/policy.yaml
- --audit-log-path=-
{{- end }}
{{ include "chandler.platformArgs" . }}
ports:
- {name: https, containerPort: {{ $port }}}
health: {port: https, scheme: HTTPS, live: /livez, ready: /readyz}
{{- with .Values.server.auditPolicy }}
{{- /* The server reads the policy only when it starts. */}}
annotations: {chandler.io/audit-policy-digest: {{ toJson . | sha256sum | trunc 12 | quote }}}
{{- end }}
volumeMounts: {{- include "chandler.billing.volumeMounts" . | nindent 0 }}
{{- if .Values.server.auditPolicy }}
- {name: audit, mountPath: /etc/chandler/audit, readOnly: true}
{{- end }}
volumes: {{- include "chandler.billing.volumes" . | nindent 0 }}
{{- if .Values.server.auditPolicy }}
- {name: audit, configMap: {name: chandler-audit}}
{{- end }}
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
  {{- with .Values.server.auditPolicy }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: chandler-audit
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "chandler.labels" "server" | nindent 4 }}
data:
  policy.yaml: {{ merge (dict "apiVersion" "audit.k8s.io/v1" "kind" "Policy") . | toYaml | toJson }}
  {{- end }}
---
{{ include "chandler.process" (dict "root" . "name" "server" "own" (include "chandler.server" .)) }}
{{- end }}
