{{- define "chandler.backup" }}
{{- $path := "/var/lib/chandler/backups" }}
{{- with .Values.backup }}
{{- $location := dict "keySecret" .keySecret "limits" (.limits | default dict) }}
args:
- controller
- --namespace={{ $.Release.Namespace }}
- --apps-group={{ $.Values.appsGroup }}
- --log-format={{ $.Values.logFormat | default "json" }}
- --health-address=:8081
- --metrics-address=:8080
{{- if .s3 }}
- {{ set $location "s3" .s3 | toJson | print "--location=" | quote }}
{{- else if .volume.enabled }}
- {{ set $location "volume" (dict "path" $path) | toJson | print "--location=" | quote }}
{{- end }}
ports:
- {name: metrics, containerPort: 8080}
- {name: health, containerPort: 8081}
health: {port: health, scheme: HTTP, live: /healthz, ready: /readyz}
annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
delaysItself: true
alone: true
{{- if .volume.enabled }}
volumeMounts:
- {name: backups, mountPath: {{ $path }}}
volumes:
- {name: backups, persistentVolumeClaim: {claimName: {{ .volume.existingClaim | default "chandler-backup" | quote }}}}
{{- end }}
{{- end }}
{{- end }}
{{- if and (include "chandler.backup.on" .) (not .Values.external.host) }}
{{- with .Values.backup.volume }}
{{- if and .enabled (not .existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "chandler.metadata" (dict "root" $ "name" "backup") | nindent 2 }}
  annotations: {{ include "chandler.keep" $ }}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: {{ quote .size }}}}
  {{- with .storageClassName }}
  storageClassName: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}
---
{{ include "chandler.process" (dict "root" . "name" "backup" "own" (include "chandler.backup" .)) }}
{{- end }}
{{- if and (include "chandler.backup.on" .) .Values.backup.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: chandler-backup
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.backup.alerts.labels }}
spec: {{- .Files.Get "files/backup-alerts.yaml" | nindent 2 }}
{{- end }}
