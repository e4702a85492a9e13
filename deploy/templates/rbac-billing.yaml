# Anyone may ask for a usage report. What it may hold is decided for each tenant, by the role below.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-usage-requester
rules:
- apiGroups: [billing.aenix.io]
  resources: [usagereports]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-usage-requester
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-usage-requester}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
---
# Bound in a namespace, this reads that tenant's usage. Bound to the cluster, it reads everyone's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-usage-reader
  labels:
    chandler.io/aggregate-to-view: "true"
rules:
- apiGroups: [billing.aenix.io]
  resources: [usagereports]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-billing
rules:
- apiGroups: [""]
  resources: [pods, persistentvolumeclaims, services, namespaces]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [list, watch]
- apiGroups: [cozystack.io]
  resources: [workloadmonitors]
  verbs: [list, watch]
- apiGroups: [cozystack.io]
  resources: [workloadmonitors/status]
  verbs: [patch]
- apiGroups: [cozystack.io]
  resources: [workloads]
  verbs: [list, watch, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-server-billing
rules:
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [cozystack.io]
  resources: [workloads]
  verbs: [list, watch]
- apiGroups: [chandler.io]
  resources: [pricelists]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chandler-controller-billing
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups: [chandler.io]
  resources: [usagebatches]
  verbs: [list, create, update, delete]
- apiGroups: [chandler.io]
  resources: [usageledgers]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chandler-server-billing
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups: [chandler.io]
  resources: [usagebatches]
  verbs: [get, list]
- apiGroups: [chandler.io]
  resources: [usageledgers]
  verbs: [get]
{{- range $process := list "controller" "server" }}
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: chandler-{{ $process }}-billing
  {{- if eq $kind "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: chandler-{{ $process }}-billing
subjects:
- kind: ServiceAccount
  name: chandler-{{ $process }}
  namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
