{{- /* No role of a tenant's may write a status here: it says which files a backup stands for. Charts get none of these. */}}
{{- range $role, $verbs := dict "view" (list "get" "list" "watch") "admin" (list "create" "update" "patch" "delete" "deletecollection") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-{{ $role }}-backups
  annotations: {{ include "chandler.keep" . }}
  labels:
    chandler.io/aggregate-to-{{ $role }}: "true"
rules:
- apiGroups: [chandler.io]
  resources: [applicationbackups, applicationrestores, backupplans]
  verbs: {{ toJson $verbs }}
{{- end }}
---
# The controller shows each application's last backup, meters backups, and lets those of a deleted namespace go.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-backups
rules:
- apiGroups: [chandler.io]
  resources: [applicationbackups]
  verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-controller-backups
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-controller-backups}
subjects:
- {kind: ServiceAccount, name: chandler-controller, namespace: {{ quote .Release.Namespace }}}
{{- if include "chandler.backup.on" . }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "chandler.metadata" (dict "root" . "name" "backup") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-backup
rules:
- apiGroups: [chandler.io]
  resources: [backuplocations, backupplans, applicationbackups, applicationrestores]
  verbs: [get, list, watch]
- apiGroups: [chandler.io]
  resources: [backuplocations/status, backupplans/status, applicationbackups/status, applicationrestores/status]
  verbs: [update, patch]
- apiGroups: [chandler.io]
  resources: [applicationbackups]
  verbs: [create, update, delete]
- apiGroups: [chandler.io]
  resources: [backuplocations]
  resourceNames: [default]
  verbs: [create, patch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [applicationbackups.chandler.io]
  verbs: [get]
# A restore makes an application. Nothing here edits or deletes one.
- apiGroups: [{{ quote .Values.appsGroup }}]
  resources: ["*"]
  verbs: [get, create]
- apiGroups: [cozystack.io]
  resources: [applicationdefinitions]
  verbs: [list, watch]
# To find an application's pod, and run its definition's commands there.
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases]
  verbs: [get]
- apiGroups: [cozystack.io]
  resources: [workloadmonitors]
  verbs: [list]
- apiGroups: [""]
  resources: [namespaces, pods]
  verbs: [get, list]
- apiGroups: [""]
  resources: [nodes, persistentvolumeclaims]
  verbs: [get]
- apiGroups: [""]
  resources: [pods/exec]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "chandler.metadata" (dict "root" . "name" "backup") | nindent 2 }}
rules:
# A location may name any Secret of this namespace. The key is created, and never changed or deleted.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [chandler-backup]
  verbs: [get, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "chandler.metadata" (dict "root" . "name" "backup") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chandler-backup}
subjects:
- {kind: ServiceAccount, name: chandler-backup, namespace: {{ quote .Release.Namespace }}}
{{- range $binding, $role := dict "chandler-backup" "chandler-backup" "chandler-backup-owners" "chandler-controller-owners" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $binding }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }}}
subjects:
- {kind: ServiceAccount, name: chandler-backup, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
{{- end }}
