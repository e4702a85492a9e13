{{- if .Values.rootTenant }}
apiVersion: v1
kind: Namespace
metadata:
  name: tenant-root
  labels:
    tenant.cozystack.io/tenant-root: ""
  annotations: {{ include "chandler.keep" . }}
{{- end }}
