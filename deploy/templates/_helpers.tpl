{{- /* The labels of one process's objects, and the selector of its pods. Takes the process's name. */}}
{{- define "chandler.labels" -}}
app.kubernetes.io/name: chandler
app.kubernetes.io/component: {{ . }}
{{- end }}
