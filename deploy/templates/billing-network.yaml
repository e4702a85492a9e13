{{- if .Values.billing.dedicated.enabled }}
# Whoever gets into a store can rewrite bills, so this stands before the password.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: chandler-usage
  namespace: {{ .Release.Namespace | quote }}
spec:
  podSelector:
    matchLabels: {{- include "chandler.labels" "usage-store" | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
  - from:
    {{- range list "server" "controller" }}
    - podSelector:
        matchLabels: {{- include "chandler.labels" . | nindent 10 }}
    {{- end }}
    ports:
    - {port: http}
{{- end }}
