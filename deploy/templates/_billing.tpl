{{- /* The usage stores, dedicated ones first, in the form of --usage-store-config. */}}
{{- define "chandler.billing.stores" -}}
{{- $stores := list }}
{{- with .Values.billing.dedicated }}
{{- if .enabled }}
{{- range until (int .replicas) }}
{{- $url := printf "http://chandler-usage-%d.chandler-usage.%s.svc:8428" . $.Release.Namespace }}
{{- $stores = append $stores (dict "url" $url "username" "chandler" "passwordFile" (include "chandler.password.file" $)) }}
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
- {{ printf "--vcpu-ratio=%v" .Values.billing.vcpuRatio | quote }}
{{- if include "chandler.billing.stores" . }}
- --usage-store-config=/etc/chandler/usage/{{ include "chandler.billing.file" . }}
{{- end }}
{{- end }}

{{- define "chandler.billing.volumeMounts" -}}
{{- if include "chandler.billing.stores" . -}}
- {name: usage-stores, mountPath: /etc/chandler/usage, readOnly: true}
{{- end }}
{{- if .Values.billing.dedicated.enabled }}
- {{ include "chandler.password.mount" . }}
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
{{- if .Values.billing.dedicated.enabled }}
- {{ include "chandler.password.volume" . }}
{{- end }}
{{- end }}

{{- /* The dedicated stores and their clients all read the password again as they go, so a new one restarts nothing. */}}
{{- define "chandler.password.file" -}}
/etc/chandler/usage-password/password
{{- end }}

{{- define "chandler.password.mount" -}}
{name: usage-password, mountPath: {{ include "chandler.password.file" . | dir }}, readOnly: true}
{{- end }}

{{- define "chandler.password.volume" -}}
{{- $secret := .Values.billing.dedicated.passwordSecret | default "chandler-usage-password" -}}
{name: usage-password, secret: {secretName: {{ quote $secret }}, items: [{key: password, path: password}]}}
{{- end }}
