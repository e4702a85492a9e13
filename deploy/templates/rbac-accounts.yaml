# The ServiceAccounts behind tenants' kubeconfigs. No pod is meant to run here, and the quota sees to that.
apiVersion: v1
kind: Namespace
metadata:
  name: chandler-accounts
  annotations: {{ include "chandler.keep" . }}
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-pods
  namespace: chandler-accounts
  annotations: {{ include "chandler.keep" . }}
spec:
  hard: {pods: "0"}
---
# This is no part of chandler-admin. An account reaches the tenants below, which an admin of one namespace does not.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-accounts
  annotations: {{ include "chandler.keep" . }}
rules:
- apiGroups: [chandler.io]
  resources: [tenantaccounts]
  verbs: [get, list, watch, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-accounts
rules:
- apiGroups: [chandler.io]
  resources: [tenantaccounts]
  verbs: [list, watch, delete]
- apiGroups: [chandler.io]
  resources: [tenantaccounts/status]
  verbs: [patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [chandler-accounts]
  verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-controller-accounts
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-controller-accounts}
subjects:
- {kind: ServiceAccount, name: chandler-controller, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chandler-controller-accounts
  namespace: chandler-accounts
rules:
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [list, watch, delete]
# It requests no token, but must hold what it gives to an account's holder.
- apiGroups: [""]
  resources: [serviceaccounts/token]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chandler-controller-accounts
  namespace: chandler-accounts
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandler-controller-accounts}
subjects:
- {kind: ServiceAccount, name: chandler-controller, namespace: {{ quote .Release.Namespace }}}
