apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  size: {{ .Values.storage.size | quote }}
  class: {{ .Values.storage.class | quote }}
  replicas: {{ .Values.replicas | quote }}
