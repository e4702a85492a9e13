{{- /* The usage stores, dedicated ones first, in the form of --usage-store-config. */}}
{{- define "chandler.billing.stores" -}}
{{- $stores := list }}
{{- with .Values.billing.dedicated }}
{{- if .enabled }}
{{- range until (int .replicas) }}
{{- $stores = append $stores (dict "url" (printf "http://chandler-usage-%d.chandler-usage.%s.svc:8428" . $.Release.Namespace)) }}
{{- end }}
{{- end }}
{{- end }}
{{- with concat $stores (.Values.billing.stores | default list) }}
{{- toYaml (dict "stores" .) }}
{{- end }}
{{- end }}

{{- /* The file's name follows its content, so that a change of stores restarts both processes. */}}
{{- define "chandler.billing.file" -}}
stores-{{ include "chandler.billing.stores" . | sha256sum | trunc 10 }}.yaml
{{- end }}

{{- define "chandler.billing.args" -}}
{{- if include "chandler.billing.stores" . -}}
- --usage-store-config=/etc/chandler/usage/{{ include "chandler.billing.file" . }}
{{- end }}
{{- end }}

{{- define "chandler.billing.controllerArgs" -}}
- {{ printf "--vcpu-ratio=%v" .Values.billing.vcpuRatio | quote }}
{{- end }}

{{- define "chandler.billing.volumeMounts" -}}
{{- if include "chandler.billing.stores" . -}}
- {name: usage-stores, mountPath: /etc/chandler/usage, readOnly: true}
{{- end }}
{{- end }}

{{- define "chandler.billing.volumes" -}}
{{- if include "chandler.billing.stores" . -}}
- name: usage-stores
  projected:
    sources:
    - secret: {name: chandler-usage-stores}
    {{- with .Values.billing.secretName }}
    - secret: {name: {{ quote . }}}
    {{- end }}
{{- end }}
{{- end }}
