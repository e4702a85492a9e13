{{- /* The controller binds the tenant's groups, and its ancestors', in every namespace with these labels. */}}
{{- $namespace := include "tenant.namespace" . }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $namespace }}
  labels:
    {{- range append (include "tenant.ancestors" . | fromJsonArray) $namespace }}
    tenant.cozystack.io/{{ . }}: ""
    {{- end }}
    pod-security.kubernetes.io/enforce: {{ quote .Values.podSecurity }}
  {{- with lookup "v1" "Namespace" "" .Release.Namespace }}
  # When the parent goes, Helm's records go with it and Flux skips this chart's uninstall.
  ownerReferences:
  - {apiVersion: v1, kind: Namespace, name: {{ .metadata.name }}, uid: {{ quote .metadata.uid }}}
  {{- end }}
