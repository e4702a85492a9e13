{{- /*
The roles that tenants and charts are bound to. Each gathers the ClusterRoles that carry its label, and those of
the roles it includes. They outlive an uninstall, because the releases do.
*/}}
{{- range $role, $includes := dict "view" (list "view") "use" (list "view" "use") "admin" (list "view" "use" "admin") "installer" (list "installer") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-{{ $role }}
  annotations: {{ include "chandler.keep" . }}
aggregationRule:
  clusterRoleSelectors:
  {{- range $includes }}
  - matchLabels: {chandler.io/aggregate-to-{{ . }}: "true"}
  {{- end }}
{{- end }}
---
# The controller writes the rules of this role and the next two, from the definitions.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-kinds-read
  annotations: {{ include "chandler.keep" . }}
  labels:
    chandler.io/aggregate-to-view: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-kinds-use
  annotations: {{ include "chandler.keep" . }}
  labels:
    chandler.io/aggregate-to-use: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-kinds-write
  annotations: {{ include "chandler.keep" . }}
  labels:
    chandler.io/aggregate-to-admin: "true"
    chandler.io/aggregate-to-installer: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-view-base
  annotations: {{ include "chandler.keep" . }}
  labels:
    chandler.io/aggregate-to-view: "true"
rules:
- apiGroups: [cozystack.io]
  resources: [workloads, workloadmonitors]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [get, list, watch]
# Through a RoleBinding, this is the one namespace that holds the binding.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
---
# A RoleBinding cannot give a right on what has no namespace, and tenants' groups cannot be listed here in advance.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-storage-class-reader
rules:
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-storage-class-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-storage-class-reader}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
---
# What a chart may make. Left out on purpose: Flux's kinds, which would lend Flux's identity; the namespace, its
# quota and limits; Workloads; writes to endpoints and to any status; exec, tokens, bind, escalate and impersonate.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-installer-base
  annotations: {{ include "chandler.keep" . }}
  labels:
    chandler.io/aggregate-to-installer: "true"
rules:
{{- range $group, $resources := dict
      "" (list "configmaps" "events" "persistentvolumeclaims" "pods" "secrets" "serviceaccounts" "services")
      "apps" (list "daemonsets" "deployments" "deployments/scale" "replicasets" "statefulsets" "statefulsets/scale")
      "autoscaling" (list "horizontalpodautoscalers")
      "batch" (list "cronjobs" "jobs")
      "coordination.k8s.io" (list "leases")
      "cozystack.io" (list "workloadmonitors")
      "networking.k8s.io" (list "ingresses" "networkpolicies")
      "policy" (list "poddisruptionbudgets")
      "rbac.authorization.k8s.io" (list "rolebindings" "roles") }}
- apiGroups: [{{ quote $group }}]
  resources: {{ toJson $resources }}
  verbs: [get, list, watch, create, update, patch, delete]
{{- end }}
- apiGroups: [""]
  resources: [endpoints, pods/log]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get, list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-tenants
rules:
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [chandler-view, chandler-use, chandler-admin, chandler-installer]
  verbs: [bind]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames: [chandler-kinds-read, chandler-kinds-use, chandler-kinds-write]
  verbs: [patch]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [create]
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: [chandler-installer]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases]
  verbs: [get, list, watch, patch]
- apiGroups: [cozystack.io]
  resources: [workloadmonitors]
  verbs: [get, list, watch, create, patch, delete]
# It marks what is left over, and must hold the right to delete that to pass it on.
- apiGroups: [cozystack.io]
  resources: [workloads]
  verbs: [patch]
- apiGroups: [""]
  resources: [persistentvolumeclaims, services]
  verbs: [get, list, watch, delete]
# The controller has no escalate right, so it must hold what it writes into roles.
- apiGroups: [{{ .Values.appsGroup | default "apps.cozystack.io" | quote }}]
  resources: ["*"]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [""]
  resources: [secrets, services]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [get, list, watch]
---
# The controller follows an exposed object's owners up to its release. It needs get on each kind on the way.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-owners
aggregationRule:
  clusterRoleSelectors:
  - matchLabels: {chandler.io/aggregate-to-owners: "true"}
  # Operators publish read rights for their kinds under this label.
  - matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
{{- range list "tenants" "owners" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-controller-{{ . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-controller-{{ . }}}
subjects:
- {kind: ServiceAccount, name: chandler-controller, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
