apiVersion: v1
kind: Service
metadata:
  name: chandler-server
  namespace: {{ .Release.Namespace }}
  labels: {{- include "chandler.labels" "server" | nindent 4 }}
spec:
  type: ExternalName
  externalName: {{ .Values.external.host | quote }}
  ports:
  - {name: https, port: {{ .Values.external.serverPort }}}
