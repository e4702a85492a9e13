{{- define "widget.pod" -}}
metadata:
  labels: {app: {{ .app | quote }}}
  annotations:
    chart: {{ .Chart.Version | quote }}
    sandbox.chandler.io/hold: {{ .Values.hold | quote }}
spec:
  terminationGracePeriodSeconds: 0
  restartPolicy: {{ .restart }}
  containers:
  - name: main
    image: {{ .Values.image | quote }}
    command: {{ .Values.command | default (list "sh" "-c" .Values.script) | toJson }}
    resources: {requests: {cpu: {{ .Values.cpu | quote }}}, limits: {cpu: {{ .Values.cpu | quote }}, memory: 64Mi}}
  {{- with .Values.pod }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end -}}
