{{- define "chandler.server" }}
args:
- --bind-address=0.0.0.0
- --secure-port=8443
{{ include "chandler.platformArgs" . }}
ports:
- {name: https, containerPort: 8443}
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
  selector: {{- include "chandler.labels" "server" | nindent 4 }}
  ports:
  - {name: https, port: 443, targetPort: https}
---
{{ include "chandler.process" (dict "root" . "name" "server" "own" (include "chandler.server" .)) }}
{{- end }}
