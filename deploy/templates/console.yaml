{{- define "chandler.console" }}
args:
- --listen=:8080
ports:
- {name: http, containerPort: 8080}
health: {port: http, scheme: HTTP, live: /healthz, ready: /healthz}
{{- end }}
{{- if and .Values.console.replicas (not .Values.external.host) }}
apiVersion: v1
kind: Service
metadata: {{- include "chandler.metadata" (dict "root" . "name" "console") | nindent 2 }}
spec:
  selector: {{- include "chandler.labels" "console" | nindent 4 }}
  ports:
  - {name: http, port: 80, targetPort: http}
---
{{ include "chandler.process" (dict "root" . "name" "console" "own" (include "chandler.console" .)) }}
{{- end }}
