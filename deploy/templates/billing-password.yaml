{{- with .Values.billing.dedicated }}
{{- if and .enabled (not .passwordSecret) }}
# It stays with the stores' volumes, and the next install reads it back.
apiVersion: v1
kind: Secret
metadata:
  name: chandler-usage-password
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "chandler.labels" "usage-store" | nindent 4 }}
  annotations: {{ include "chandler.keep" $ }}
data:
  {{- $stored := lookup "v1" "Secret" $.Release.Namespace "chandler-usage-password" | dig "data" "password" "" }}
  password: {{ $stored | default (randAlphaNum 32 | b64enc) | quote }}
{{- else if and .enabled (include "chandler.online" $) }}
  {{- /* VictoriaMetrics accepts an empty password, and trims spaces at its end that Chandler would send. */}}
  {{- $given := lookup "v1" "Secret" $.Release.Namespace .passwordSecret | dig "data" "password" "" | b64dec }}
  {{- if not (regexMatch `\S[\r\n]*$` $given) }}
    {{- fail (printf "billing.dedicated.passwordSecret: namespace %s needs a Secret %s whose entry \"password\" is not empty and does not end in a space" $.Release.Namespace .passwordSecret) }}
  {{- end }}
{{- end }}
{{- end }}
