# The server serves logs and tunnels with these rights, after it has checked the user's on the application.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-server-operations
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list]
- apiGroups: [""]
  resources: [pods/log, services, serviceaccounts, nodes]
  verbs: [get]
- apiGroups: [""]
  resources: [pods/portforward]
  verbs: [get, create]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list]
- apiGroups: [cozystack.io]
  resources: [workloadmonitors]
  verbs: [list]
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [get, list]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [get, list]
# The dry run of a deletion names the volumes that would stay.
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [get]
# It marks the namespaces above a protected application.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [patch]
---
# The controller pauses and restarts an application's own controllers, and shields what a paused chart must keep.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-operations
rules:
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [patch]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [get, list, patch]
- apiGroups: [""]
  resources: [namespaces, persistentvolumeclaims, secrets, services]
  verbs: [patch]
{{- range $name, $binding := dict
      "server-operations" (list "server" "server-operations")
      "server-owners" (list "server" "controller-owners")
      "controller-operations" (list "controller" "controller-operations") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-{{ $name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-{{ last $binding }}}
subjects:
- {kind: ServiceAccount, name: chandler-{{ first $binding }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
