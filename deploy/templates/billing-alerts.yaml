{{- if .Values.billing.alerts.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: chandler-metering
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.billing.alerts.labels }}
spec: {{- .Files.Get "files/metering-alerts.yaml" | nindent 2 }}
{{- end }}
