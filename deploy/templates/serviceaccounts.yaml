{{- range list "server" "controller" "console" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: chandler-{{ . }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- include "chandler.labels" . | nindent 4 }}
{{- end }}
