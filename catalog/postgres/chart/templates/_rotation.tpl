{{/*
The rotation that this revision stands for, as JSON: the .stamp that asked for it, and its .number, which is 0 before the first.
Without a stamp in the values, the last rotation stands.
*/}}
{{- define "postgres.rotation" -}}
{{- $last := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-internal") | dig "metadata" "annotations" (dict) -}}
{{- $lastStamp := get $last "postgres.chandler.io/rotated-at" -}}
{{- $number := get $last "postgres.chandler.io/rotation" | atoi -}}
{{- $stamp := .Values.rotatedAt | default $lastStamp | toString -}}
{{- if ne $stamp $lastStamp }}{{ $number = add1 $number }}{{ end -}}
{{- dict "stamp" $stamp "number" (toString $number) | toJson -}}
{{- end -}}

{{/* Annotations that record on a Secret which rotation its passwords are from. Takes the result of postgres.rotation. */}}
{{- define "postgres.rotationRecord" -}}
postgres.chandler.io/rotated-at: {{ quote .stamp }}
postgres.chandler.io/rotation: {{ quote .number }}
{{- end -}}
