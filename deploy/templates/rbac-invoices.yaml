{{- /* The roles of people outlive an uninstall, because the invoices do. */}}
# Bound in a tenant's namespace, this reads its invoices.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-invoice-reader
  annotations: {{ include "chandler.keep" . }}
  labels:
    chandler.io/aggregate-to-view: "true"
rules:
- apiGroups: [chandler.io]
  resources: [invoices]
  verbs: [get, list, watch]
---
# Bound to the cluster, this reads every invoice, also those of deleted tenants.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-invoice-auditor
  annotations: {{ include "chandler.keep" . }}
rules:
- apiGroups: [chandler.io]
  resources: [invoices, invoicerecords, closedmonths, billingaccounts, pricelists]
  verbs: [get, list, watch]
---
# Bound to the cluster, this closes months. It also takes the next role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-invoice-closer
  annotations: {{ include "chandler.keep" . }}
rules:
- apiGroups: [chandler.io]
  resources: [invoices, invoicerecords, closedmonths, billingaccounts, pricelists]
  verbs: [get, list, watch]
- apiGroups: [chandler.io]
  resources: [invoices, invoicerecords, closedmonths]
  verbs: [create]
- apiGroups: [chandler.io]
  resources: [closedmonths]
  verbs: [patch]
- apiGroups: [chandler.io]
  resources: [pricelists/status]
  verbs: [update]
- apiGroups: [billing.aenix.io]
  resources: [usagereports]
  verbs: [get]
- apiGroups: [cozystack.io]
  resources: [applicationdefinitions]
  verbs: [list]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list]
---
# Bound in tenant-root, this reads spec.billing of the tenants there. It is apart so that it reads no other releases.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-invoice-customers
  annotations: {{ include "chandler.keep" . }}
rules:
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-invoices
rules:
- apiGroups: [chandler.io]
  resources: [billingaccounts]
  verbs: [list, watch, create, update, delete]
- apiGroups: [chandler.io]
  resources: [closedmonths, pricelists]
  verbs: [list, watch]
- apiGroups: [chandler.io]
  resources: [pricelists/status]
  verbs: [update]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [patch]
---
# The server saves a tenant's account as it is deleted, and keeps its usage from the next tenant of that name.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-server-invoices
rules:
- apiGroups: [chandler.io]
  resources: [billingaccounts]
  verbs: [get, list, create, update]
{{- range list "controller" "server" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-{{ . }}-invoices
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-{{ . }}-invoices}
subjects:
- {kind: ServiceAccount, name: chandler-{{ . }}, namespace: {{ quote $.Release.Namespace }}}
{{- end }}
