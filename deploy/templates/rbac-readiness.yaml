# The controller judges an application by the objects of its chart. It reads other kinds than these by
# chandler-controller-owners.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-readiness
rules:
{{- range $group, $resources := dict
      "" (list "configmaps" "events" "limitranges" "namespaces" "persistentvolumeclaims" "pods" "resourcequotas" "secrets" "serviceaccounts" "services")
      "apps" (list "daemonsets" "deployments" "replicasets" "statefulsets")
      "batch" (list "jobs")
      "networking.k8s.io" (list "networkpolicies")
      "rbac.authorization.k8s.io" (list "clusterroles" "rolebindings" "roles") }}
- apiGroups: [{{ quote $group }}]
  resources: {{ toJson $resources }}
  verbs: [get, list, watch]
{{- end }}
# It removes what keeps a change from taking effect: a broken pod, or a claim that has never had a volume.
- apiGroups: [""]
  resources: [pods, persistentvolumeclaims]
  verbs: [delete]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-controller-readiness
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-controller-readiness}
subjects:
- {kind: ServiceAccount, name: chandler-controller, namespace: {{ .Release.Namespace | quote }}}
