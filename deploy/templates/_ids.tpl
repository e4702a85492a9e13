{{- /* Not empty if pods name their user and group. OpenShift assigns both, and refuses a pod that names others. */}}
{{- define "chandler.fixedIDs" -}}
{{- $choice := toString .Values.openShift }}
{{- $detected := .Capabilities.APIVersions.Has "security.openshift.io/v1" }}
{{- if or (eq $choice "false") (and (ne $choice "true") (not $detected)) }}true{{ end }}
{{- end }}

{{- /* The same for the dedicated stores. Those that exist stay as they are, since their files belong to that user. */}}
{{- define "chandler.store.fixedIDs" -}}
{{- $pod := lookup "v1" "Pod" .Release.Namespace "chandler-usage-0" }}
{{- /* Either can be away: the pod at any time, and the StatefulSet while its claim template is changed. */}}
{{- $pod = lookup "apps/v1" "StatefulSet" .Release.Namespace "chandler-usage" | dig "spec" "template" $pod }}
{{- if or (not $pod) (kindIs "bool" .Values.openShift) }}
  {{- include "chandler.fixedIDs" . }}
{{- else if eq (dig "spec" "securityContext" "runAsUser" 0 $pod | int) 65534 }}true{{ end }}
{{- end }}
