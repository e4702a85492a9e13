{{- define "chandler.console" }}
args:
- --auth=token
- --listen=:8080
- --metrics-address=:8081
- --log-format={{ .root.Values.logFormat | default "json" }}
- --apps-group={{ .root.Values.appsGroup }}
- --session-key-file=/etc/chandler/session/key
ports:
- {name: http, containerPort: 8080}
- {name: metrics, containerPort: 8081}
health: {port: http, scheme: HTTP, live: /healthz, ready: /healthz}
annotations:
  prometheus.io/scrape: "true"
  prometheus.io/port: "8081"
  {{- with .key }}
  chandler.io/session-key-digest: {{ sha256sum . | trunc 12 | quote }}
  {{- end }}
volumeMounts:
- {name: session, mountPath: /etc/chandler/session, readOnly: true}
volumes:
- {name: session, secret: {secretName: {{ .root.Values.console.sessionKeySecret | default "chandler-console" | quote }}}}
{{- end }}
{{- if and .Values.console.replicas (not .Values.external.host) }}
{{- $key := "" }}
{{- if not .Values.console.sessionKeySecret }}
{{- /* The replicas share a key for sessions. An upgrade keeps it. */}}
{{- $key = lookup "v1" "Secret" .Release.Namespace "chandler-console" | dig "data" "key" (randAlphaNum 48 | b64enc) }}
apiVersion: v1
kind: Secret
metadata: {{- include "chandler.metadata" (dict "root" . "name" "console") | nindent 2 }}
data:
  key: {{ quote $key }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "chandler.metadata" (dict "root" . "name" "console") | nindent 2 }}
spec:
  selector: {{- include "chandler.labels" "console" | nindent 4 }}
  ports:
  - {name: http, port: 80, targetPort: http}
---
{{ include "chandler.process" (dict "root" . "name" "console" "own" (include "chandler.console" (dict "root" . "key" $key))) }}
{{- end }}
