{{- $namespace := include "tenant.namespace" . }}
{{- with .Values.quota }}
apiVersion: v1
kind: ResourceQuota
metadata:
  name: tenant
  namespace: {{ $namespace }}
spec:
  hard:
    {{- range $field, $resource := dict "cpu" "requests.cpu" "memory" "requests.memory" "storage" "requests.storage"
          "loadBalancers" "services.loadbalancers" "applications" "count/helmreleases.helm.toolkit.fluxcd.io" }}
    {{- if hasKey $.Values.quota $field }}
    {{ $resource }}: {{ get $.Values.quota $field | toJson }}
    {{- end }}
    {{- end }}
{{- end }}
---
# A pod of one of these classes would evict other tenants' pods.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-system-priority
  namespace: {{ $namespace }}
spec:
  hard: {pods: "0"}
  scopeSelector:
    matchExpressions:
    - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical, system-node-critical]}
---
# Quotas and bills count requests, so a container without any would run for nothing.
apiVersion: v1
kind: LimitRange
metadata:
  name: tenant
  namespace: {{ $namespace }}
spec:
  limits:
  - type: Container
    defaultRequest: {cpu: 100m, memory: 128Mi}
