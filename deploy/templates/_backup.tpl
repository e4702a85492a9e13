{{- /* Not empty if there is a backup controller. A sandbox runs one outside the cluster. */}}
{{- define "chandler.backup.on" -}}
{{- with .Values.backup }}
{{- if or .enabled .s3 .volume.enabled $.Values.external.host }}true{{ end }}
{{- end }}
{{- end }}
