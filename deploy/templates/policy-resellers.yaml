# A sub-tenant's chart gives it the quota that it asks for. Until the controller has found that in the reseller's,
# nothing that draws on it may be made. The policy runs once for each reseller.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-await-share
  annotations: {{ include "chandler.keep" . }}
spec:
  paramKind: {apiVersion: v1, kind: Namespace}
  matchConstraints:
    namespaceSelector:
      matchExpressions:
      - {key: tenant.cozystack.io/tenant-root, operator: Exists}
      - {key: chandler.io/has-share, operator: DoesNotExist}
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [pods, persistentvolumeclaims, services]
      operations: [CREATE]
    - apiGroups: [helm.toolkit.fluxcd.io]
      apiVersions: ["*"]
      resources: [helmreleases]
      operations: [CREATE]
  validations:
  - expression: >-
      params.metadata.name == request.namespace ||
      !(('tenant.cozystack.io/' + params.metadata.name) in namespaceObject.metadata.labels)
    reason: Forbidden
    messageExpression: >-
      'exceeded quota: ' + request.namespace + ' has no share of the quota of ' + params.metadata.name +
      ' yet; the Ready condition of its Tenant says why'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-await-share
  annotations: {{ include "chandler.keep" . }}
spec:
  policyName: chandler-await-share
  paramRef:
    selector:
      matchLabels: {chandler.io/reseller: "true"}
    parameterNotFoundAction: Allow
  validationActions: [Deny]
---
# A policy, unlike a change of bindings, covers every way in which a role was given, and can say why it refuses.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-suspended
  annotations: {{ include "chandler.keep" . }}
spec:
  matchConstraints:
    namespaceSelector:
      matchExpressions:
      - {key: chandler.io/suspended-from, operator: Exists}
    resourceRules:
    - apiGroups: [{{ quote .Values.appsGroup }}]
      apiVersions: ["*"]
      resources: ["*/*"]
      operations: [CREATE, UPDATE, DELETE]
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [applicationbackups, applicationrestores, backupplans]
      operations: [CREATE, UPDATE, DELETE]
    # An admin may otherwise delete what is left over.
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [persistentvolumeclaims, services]
      operations: [DELETE]
    # An account can always be revoked.
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [tenantaccounts]
      operations: [CREATE]
  matchConditions:
  # A chart that pauses itself, or is uninstalled, may write the applications that it has ordered.
  - name: not-the-installer
    expression: request.userInfo.username != 'system:serviceaccount:' + request.namespace + ':chandler-installer'
  variables:
  - name: verbs
    expression: "{'CREATE': ['create'], 'UPDATE': ['patch', 'update'], 'DELETE': ['delete']}[request.operation]"
  validations:
  - expression: >-
      variables.verbs.exists(verb, authorizer.group(request.resource.group).resource(request.resource.resource)
      .namespace(namespaceObject.metadata.labels['chandler.io/suspended-from']).check(verb).allowed())
    reason: Forbidden
    messageExpression: "request.namespace + ' is suspended, and can only be read; ask your provider to lift the suspension'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-suspended
  annotations: {{ include "chandler.keep" . }}
spec:
  policyName: chandler-suspended
  validationActions: [Deny]
---
# A namespace that cannot finish its deletion would hold its share of a reseller's quota for ever.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-tenant-finalizers
  annotations: {{ include "chandler.keep" . }}
spec:
  matchConstraints:
    namespaceSelector:
      matchExpressions:
      - {key: tenant.cozystack.io/tenant-root, operator: Exists}
    resourceRules:
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [applicationbackups, applicationrestores, backupplans, tenantaccounts]
      operations: [CREATE, UPDATE]
  matchConditions:
  - name: adds-a-finalizer
    expression: >-
      object.metadata.?finalizers.orValue([]).exists(f, oldObject == null || !(f in oldObject.metadata.?finalizers.orValue([])))
  validations:
  - expression: >-
      ['patch', 'update'].exists(verb, authorizer.group(request.resource.group).resource(request.resource.resource).check(verb).allowed())
    reason: Forbidden
    message: "metadata.finalizers: adding one takes cluster-wide rights"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-tenant-finalizers
  annotations: {{ include "chandler.keep" . }}
spec:
  policyName: chandler-tenant-finalizers
  validationActions: [Deny]
