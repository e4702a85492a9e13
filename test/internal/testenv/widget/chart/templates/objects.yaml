{{- with .Values.refuse }}{{ fail . }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData: {password: {{ randAlphaNum 16 | quote }}}
---
apiVersion: apps/v1
kind: {{ .Values.controller }}
metadata: {name: {{ .Release.Name }}}
spec:
  {{- if ne .Values.controller "DaemonSet" }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template: {{- include "widget.pod" (dict "app" .Release.Name "restart" "Always" "Values" .Values "Chart" .Chart) | nindent 4 }}
  {{- with .Values.size }}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources: {requests: {storage: {{ . }}}}
      {{- with $.Values.storageClass }}
      storageClassName: {{ . }}
      {{- end }}
  {{- end }}
{{- with .Values.hook }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-hook
  annotations: {helm.sh/hook: {{ quote . }}}
spec:
  backoffLimit: 0
  template: {{- include "widget.pod" (dict "app" "hook" "restart" "Never" "Values" $.Values "Chart" $.Chart) | nindent 4 }}
{{- end }}
{{- range .Values.extra }}
---
{{ toYaml . }}
{{- end }}
