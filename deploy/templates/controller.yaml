{{- define "chandler.controller" }}
args:
- --health-address=:8081
- --metrics-address=:8080
- --catalog-address=:8082
- --catalog-url=http://chandler-catalog.{{ .Release.Namespace }}.svc
- --seed-catalog={{ .Values.controller.seedCatalog | default false }}
{{- with .Values.controller.catalogKinds }}
- --catalog-kinds={{ join "," . }}
{{- end }}
{{- range $name, $value := .Values.controller.catalogValues }}
- {{ printf "--catalog-values=%s=%v" $name $value | quote }}
{{- end }}
{{- if .Values.controller.config }}
- --config=/etc/chandler/config/config.yaml
{{- end }}
{{ include "chandler.platformArgs" . }}
ports:
- {name: metrics, containerPort: 8080}
- {name: health, containerPort: 8081}
- {name: catalog, containerPort: 8082}
health: {port: health, scheme: HTTP, live: /healthz, ready: /readyz}
annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
volumeMounts: {{- include "chandler.billing.volumeMounts" . | nindent 0 }}
{{- if .Values.controller.config }}
- {name: config, mountPath: /etc/chandler/config, readOnly: true}
{{- end }}
volumes: {{- include "chandler.billing.volumes" . | nindent 0 }}
{{- if .Values.controller.config }}
- {name: config, configMap: {name: chandler-config}}
{{- end }}
{{- end }}
{{- if not .Values.external.host }}
apiVersion: v1
kind: Service
metadata:
  name: chandler-catalog
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "chandler.labels" "controller" | nindent 4 }}
spec:
  selector: {{- include "chandler.labels" "controller" | nindent 4 }}
  ports:
  - {name: http, port: 80, targetPort: catalog}
{{- with .Values.controller.config }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: chandler-config
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "chandler.labels" "controller" | nindent 4 }}
data:
  config.yaml: {{ toYaml . | toJson }}
{{- end }}
---
{{ include "chandler.process" (dict "root" . "name" "controller" "own" (include "chandler.controller" .)) }}
{{- end }}
