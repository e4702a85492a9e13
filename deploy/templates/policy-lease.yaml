# While old and new controllers overlap, an old one that became the leader again would take the catalog back to its
# own charts. It may lead only once no newer one has for two minutes, as after a rollback.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-controller-lease
spec:
  failurePolicy: Ignore
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
    resourceRules:
    - apiGroups: [coordination.k8s.io]
      apiVersions: [v1]
      resources: [leases]
      resourceNames: [chandler-controller]
      operations: [UPDATE]
  matchConditions:
  - name: takes-over
    expression: >-
      oldObject.metadata.?labels[?'chandler.io/catalog'].hasValue() &&
      object.spec.?holderIdentity.orValue('') != '' &&
      object.spec.holderIdentity != oldObject.spec.?holderIdentity.orValue('')
  variables:
  - {name: before, expression: "oldObject.metadata.labels['chandler.io/catalog']"}
  - {name: after, expression: "object.metadata.labels['chandler.io/catalog']"}
  validations:
  - expression: >-
      (variables.after != variables.before && int(variables.after.split('.')[0]) >= int(variables.before.split('.')[0])) ||
      timestamp(object.spec.renewTime) - timestamp(oldObject.spec.renewTime) > duration('2m')
    reason: Forbidden
    message: a newer controller has led in the last two minutes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-controller-lease
spec:
  policyName: chandler-controller-lease
  validationActions: [Deny]
