{{- /* These hold for everyone, and also while Chandler is down or uninstalled, since its applications stay. */}}
{{- range $name, $subject := dict
      "releases" (list "chandler.io/protected" "its application is protected")
      "parents" (list "chandler.io/holds-protected" "a namespace that it has made holds a protected application") }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-protected-{{ $name }}
  annotations: {{ include "chandler.keep" $ }}
spec:
  matchConstraints:
    objectSelector:
      matchLabels: { {{- first $subject }}: "true"}
    resourceRules:
    - apiGroups: [helm.toolkit.fluxcd.io]
      apiVersions: ["*"]
      resources: [helmreleases]
      operations: [DELETE]
  validations:
  # In a namespace that is going, the volumes go too, and a refusal would only keep it from ending.
  - expression: has(namespaceObject.metadata.deletionTimestamp)
    reason: Forbidden
    message: {{ last $subject }}; set "protected" to false there first
{{- end }}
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
{{- range list "releases" "parents" "namespaces" }}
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
