{{- range list "server" "controller" "console" }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "chandler.metadata" (dict "root" $ "name" .) | nindent 2 }}
{{- end }}
