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
{{- if .Values.server.hostNetwork }}
---
# A server on the host's network calls from its node's address, which no pod selector matches.
# The label keeps a store closed until an upgrade has given it the password.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: chandler-usage-from-nodes
  namespace: {{ .Release.Namespace | quote }}
spec:
  podSelector:
    matchLabels: {{- include "chandler.labels" "usage-store" | nindent 6 }}
      chandler.io/has-password: "true"
  policyTypes: [Ingress]
  ingress:
  - ports:
    - {port: http}
    {{- with .Values.server.nodeCIDRs }}
    from:
    {{- range . }}
    - ipBlock: {cidr: {{ quote . }}}
    {{- end }}
    {{- end }}
{{- end }}
{{- end }}
