# The backup controller creates and overwrites applications with its own rights, so whoever asks it to must hold them too.
# RBAC knows a kind by its plural, which only its definition tells. The policy runs once for each definition.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-restore-rights
  annotations: {{ include "chandler.keep" . }}
spec:
  paramKind: {apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition}
  matchConstraints:
    resourceRules:
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [applicationrestores]
      operations: [CREATE]
  variables:
  - name: names
    expression: params.?status.?accepted.?spec.?application.orValue(params.spec.application)
  - name: concerned
    # A definition that has only ever been refused names no resource, and must not stand in another's way.
    expression: >-
      variables.names.kind == object.spec.applicationRef.kind && (params.?status.?accepted.hasValue() ||
      !params.?status.?conditions.orValue([]).exists(c, c.type == 'Accepted' && c.status == 'False'))
  validations:
  - expression: >-
      !variables.concerned ||
      authorizer.group({{ squote .Values.appsGroup }}).resource(variables.names.plural).namespace(request.namespace).check('create').allowed()
    reason: Forbidden
    messageExpression: "'spec.applicationRef: a restore takes the right to create ' + variables.names.plural + ' in this namespace'"
  - expression: >-
      !variables.concerned || !object.spec.?overwrite.orValue(false) ||
      authorizer.group({{ squote .Values.appsGroup }}).resource(variables.names.plural).namespace(request.namespace)
      .name(object.spec.applicationRef.name).check('update').allowed()
    reason: Forbidden
    messageExpression: "'spec.overwrite: this takes the right to update ' + variables.names.plural + '/' + object.spec.applicationRef.name"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-restore-rights
  annotations: {{ include "chandler.keep" . }}
spec:
  policyName: chandler-restore-rights
  paramRef: {selector: {}, parameterNotFoundAction: Deny}
  validationActions: [Deny]
---
# Without its finalizer, a deleted backup would leave its files in the store, and off the bill until the next scan.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-backup-finalizer
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [applicationbackups]
      operations: [UPDATE]
  matchConditions:
  - name: removes-the-finalizer
    expression: >-
      'chandler.io/backup' in oldObject.metadata.?finalizers.orValue([]) &&
      !('chandler.io/backup' in object.metadata.?finalizers.orValue([]))
  validations:
  - expression: "['update', 'patch'].exists(verb, authorizer.group('chandler.io').resource('applicationbackups').check(verb).allowed())"
    reason: Forbidden
    message: "metadata.finalizers: chandler.io/backup belongs to the platform, and removing it takes cluster-wide rights"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-backup-finalizer
spec:
  policyName: chandler-backup-finalizer
  validationActions: [Deny]
{{- if not (include "chandler.backup.on" .) }}
---
# With no backup controller, a plan would look like protection and never run.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-backups-off
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [applicationbackups, applicationrestores, backupplans]
      operations: [CREATE]
  validations:
  - expression: "false"
    reason: Forbidden
    message: the platform has not set up backups
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-backups-off
spec:
  policyName: chandler-backups-off
  validationActions: [Deny]
{{- end }}
