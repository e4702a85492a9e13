{{- /* These hold for everyone, and also while Chandler is down or uninstalled, since its applications stay. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-protected-releases
  annotations: {{ include "chandler.keep" . }}
spec:
  matchConstraints:
    objectSelector:
      matchLabels: {chandler.io/protected: "true"}
    resourceRules:
    - apiGroups: [helm.toolkit.fluxcd.io]
      apiVersions: ["*"]
      resources: [helmreleases]
      operations: [DELETE]
  validations:
  - expression: "false"
    reason: Forbidden
    message: its application is protected; set "protected" to false there first
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-protected-namespaces
  annotations: {{ include "chandler.keep" . }}
spec:
  matchConstraints:
    objectSelector:
      matchLabels: {chandler.io/holds-protected: "true"}
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [namespaces]
      operations: [DELETE]
  validations:
  - expression: "false"
    reason: Forbidden
    message: it holds a protected application
    messageExpression: >-
      'it holds ' + oldObject.metadata.annotations['chandler.io/holds-protected'] +
      ', which is protected; set "protected" to false there first'
{{- range list "releases" "namespaces" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-protected-{{ . }}
  annotations: {{ include "chandler.keep" $ }}
spec:
  policyName: chandler-protected-{{ . }}
  validationActions: [Deny]
{{- end }}
