apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  size: {{ .Values.size | quote }}
  replicas: {{ ternary 3 1 .Values.ha | quote }}
