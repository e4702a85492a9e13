{{/* The tenant's namespace. The checks repeat admission's, because a HelmRelease can be written without them. */}}
{{- define "tenant.namespace" -}}
{{- $name := trimPrefix "tenant-" .Release.Name -}}
{{- if or (not (regexMatch "^[a-z][a-z0-9]*$" $name)) (eq $name "root") -}}
{{- fail (printf "%q cannot be the name of a Tenant" $name) -}}
{{- end -}}
{{- if not (hasPrefix "tenant-" .Release.Namespace) -}}
{{- fail "a Tenant goes in tenant-root or in another tenant's namespace" -}}
{{- end -}}
{{ ternary "tenant" .Release.Namespace (eq .Release.Namespace "tenant-root") }}-{{ $name }}
{{- end -}}

{{/* The namespaces above the tenant's, as a JSON array. They come from the parent's labels and not from its name. */}}
{{- define "tenant.ancestors" -}}
{{- $ancestors := list "tenant-root" .Release.Namespace -}}
{{- range $key, $_ := lookup "v1" "Namespace" "" .Release.Namespace | dig "metadata" "labels" (dict) -}}
{{- if hasPrefix "tenant.cozystack.io/" $key -}}
{{- $ancestors = append $ancestors (trimPrefix "tenant.cozystack.io/" $key) -}}
{{- end -}}
{{- end -}}
{{ uniq $ancestors | sortAlpha | toJson }}
{{- end -}}
