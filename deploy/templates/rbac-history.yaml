# The controller keeps the last good forms of each definition as ControllerRevisions, for "chandler rollout undo".
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chandler-controller-history
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [list, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chandler-controller-history
  namespace: {{ .Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandler-controller-history}
subjects:
- {kind: ServiceAccount, name: chandler-controller, namespace: {{ .Release.Namespace | quote }}}
