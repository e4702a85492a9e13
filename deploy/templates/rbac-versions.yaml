apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-server-versions
rules:
- apiGroups: [chandler.io]
  resources: [conversionpolicies]
  verbs: [list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-server-versions
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-server-versions}
subjects:
- {kind: ServiceAccount, name: chandler-server, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-controller-versions
rules:
- apiGroups: [chandler.io]
  resources: [conversionpolicies]
  verbs: [list, watch, patch]
- apiGroups: [chandler.io]
  resources: [conversionpolicies/status]
  verbs: [update]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: chandler-controller-versions
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: chandler-controller-versions}
subjects:
- {kind: ServiceAccount, name: chandler-controller, namespace: {{ .Release.Namespace | quote }}}
---
# RBAC cannot narrow a patch to one field, so this does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-controller-crds
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [apiextensions.k8s.io]
      apiVersions: [v1]
      resources: [customresourcedefinitions]
      operations: [UPDATE]
  matchConditions:
  - name: controller
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:chandler-controller'
  validations:
  - message: Chandler's controller may change only spec.conversion of a CRD
    expression: >-
      object.spec.versions == oldObject.spec.versions && object.spec.names == oldObject.spec.names &&
      object.metadata.?labels == oldObject.metadata.?labels &&
      object.metadata.?annotations == oldObject.metadata.?annotations &&
      object.metadata.?finalizers == oldObject.metadata.?finalizers &&
      object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
  - message: Chandler's controller may point a CRD only at Chandler's webhook
    expression: >-
      has(object.spec.conversion.webhook)
      ? object.spec.conversion.webhook.clientConfig.?service.?namespace.orValue('') == '{{ .Release.Namespace }}' &&
        object.spec.conversion.webhook.clientConfig.service.name == 'chandler-server'
      : size(object.spec.versions) == 1
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-controller-crds
spec:
  policyName: chandler-controller-crds
  validationActions: [Deny]
