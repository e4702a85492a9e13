# The console's own account reads the two things that tenants cannot list. All else it does as the user.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-console
rules:
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [cozystack.io]
  resources: [applicationdefinitions]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-console
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-console}
subjects:
- {kind: ServiceAccount, name: chandler-console, namespace: {{ quote .Release.Namespace }}}
---
# Events tell a tenant why an application does not come up.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-events-reader
  labels:
    chandler.io/aggregate-to-view: "true"
rules:
- apiGroups: [""]
  resources: [events]
  verbs: [get, list, watch]
