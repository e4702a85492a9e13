# The controller lists the kinds that make tenants here, and binds a reseller's admins to it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-reseller
  annotations: {{ include "chandler.keep" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-resellers
rules:
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [chandler-reseller]
  verbs: [bind, patch]
# The shares of a reseller's quota, and the quota that refuses a suspended tenant's pods.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [create]
- apiGroups: [""]
  resources: [resourcequotas]
  resourceNames: [tenant-share, tenant-suspended]
  verbs: [patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-server-resellers
rules:
# Whether a former reseller's admins have lost their right yet.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  resourceNames: [chandler-tenant-reseller]
  verbs: [get]
{{- range list "controller" "server" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-{{ . }}-resellers
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-{{ . }}-resellers}
subjects:
- {kind: ServiceAccount, name: chandler-{{ . }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
