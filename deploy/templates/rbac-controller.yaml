apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller
rules:
- apiGroups: [cozystack.io]
  resources: [applicationdefinitions]
  verbs: [list, watch, create, update, delete]
- apiGroups: [cozystack.io]
  resources: [applicationdefinitions/status]
  verbs: [update]
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases]
  verbs: [list, watch, patch]
# A rollout converts an application to the storage version by an empty patch.
- apiGroups: [{{ .Values.appsGroup | default "apps.cozystack.io" | quote }}]
  resources: ["*"]
  verbs: [patch]
# A changed definition has its source read again.
- apiGroups: [source.toolkit.fluxcd.io]
  resources: [helmrepositories, gitrepositories, buckets]
  verbs: [get, patch]
- apiGroups: [apiregistration.k8s.io]
  resources: [apiservices]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [chandler-server]
  verbs: [get]
# The Events of a cluster-scoped object, such as a definition, are kept in the namespace "default".
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-controller}
subjects:
- {kind: ServiceAccount, name: chandler-controller, namespace: {{ .Release.Namespace | quote }}}
---
# RBAC cannot limit "create" to a name, so each of these kinds has a rule of its own for it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chandler-controller
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [chandler-ca, chandler-server-tls]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [chandler-catalog]
  verbs: [get, update]
- apiGroups: [source.toolkit.fluxcd.io]
  resources: [helmrepositories]
  verbs: [create]
- apiGroups: [source.toolkit.fluxcd.io]
  resources: [helmrepositories]
  resourceNames: [chandler-catalog]
  verbs: [get, list, watch, patch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [chandler-controller]
  verbs: [get, update]
# Leader election writes the older kind of Event.
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chandler-controller
  namespace: {{ .Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandler-controller}
subjects:
- {kind: ServiceAccount, name: chandler-controller, namespace: {{ .Release.Namespace | quote }}}
