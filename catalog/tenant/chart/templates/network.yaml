{{- if .Values.isolated }}
{{- $namespace := include "tenant.namespace" . }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tenant
  namespace: {{ $namespace }}
  labels:
    chandler.io/guarded: "true"
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
  - from:
    # The tenant and its ancestors.
    - namespaceSelector:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: {{ append (include "tenant.ancestors" . | fromJsonArray) $namespace | toJson }}
    # The platform: ingress controllers, monitoring and operators.
    - namespaceSelector:
        matchExpressions:
        - {key: tenant.cozystack.io/tenant-root, operator: DoesNotExist}
    {{- range .Values.allowFrom }}
    - ipBlock: {cidr: {{ quote . }}}
    {{- end }}
{{- end }}
