{{- /* The labels of one process's objects, and the selector of its pods. Takes the process's name. */}}
{{- define "chandler.labels" -}}
app.kubernetes.io/name: chandler
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- /* Takes the root context and a process's name; gives the metadata of that process's objects. */}}
{{- define "chandler.metadata" -}}
name: chandler-{{ .name }}
namespace: {{ quote .root.Release.Namespace }}
labels: {{- include "chandler.labels" .name | nindent 2 }}
{{- end }}

{{- /* The arguments that the server and the controller share. */}}
{{- define "chandler.platformArgs" -}}
- --namespace={{ .Release.Namespace }}
- --apps-group={{ .Values.appsGroup }}
- --log-format={{ .Values.logFormat | default "json" }}
- {{ printf "--default-service-account=%s" (.Values.defaultServiceAccount | default "") | quote }}
{{- range .Values.defaultValuesFrom }}
- --default-values-from={{ . }}
{{- end }}
{{ include "chandler.billing.args" . }}
{{- end }}

{{- /* The annotations of an object that must outlive Chandler: Helm, Flux and Argo CD each heed only their own. */}}
{{- define "chandler.keep" -}}
{{ dict "helm.sh/resource-policy" "keep" "kustomize.toolkit.fluxcd.io/prune" "disabled" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" | toJson }}
{{- end }}

{{- /* Not empty if lookup sees a cluster, which it does not for an export, "helm template" or Argo CD. */}}
{{- define "chandler.online" -}}
{{- if lookup "v1" "Namespace" "" "kube-system" }}true{{ end }}
{{- end }}
