{{- /* CRDs are templates so that they upgrade. They are kept: removing one would delete its objects. */}}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $home := dict "chandler.io/namespace" $.Release.Namespace }}
{{- $_ := set $crd.metadata "annotations" (merge $home (include "chandler.keep" . | fromJson) ($crd.metadata.annotations | default dict)) }}
{{- $_ := set $crd.metadata "labels" (dict "app.kubernetes.io/name" "chandler") }}
---
{{ toYaml $crd }}
{{- end }}
