{{- /* These hold while Chandler is down or uninstalled. The CRDs themselves refuse any edit of a spec. */}}
# Even a tenant that the platform has given every right in its namespace cannot write the invoices there.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-invoice-copies
  annotations: {{ include "chandler.keep" . }}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [invoices]
      operations: [CREATE, UPDATE, DELETE]
  validations:
  - expression: >-
      authorizer.group('chandler.io').resource('invoices').
      check({'CREATE': 'create', 'UPDATE': 'patch', 'DELETE': 'delete'}[request.operation]).allowed()
    reason: Forbidden
    message: invoices are the platform's, and writing one takes cluster-wide rights
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-invoice-records
  annotations: {{ include "chandler.keep" . }}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [invoicerecords, closedmonths, invoices]
      operations: [UPDATE, DELETE]
  validations:
  - expression: >-
      request.operation != 'DELETE' || request.resource.resource != 'invoicerecords' ||
      oldObject.metadata.?annotations[?'chandler.io/discard'].orValue('') == 'true'
    reason: Forbidden
    message: an invoice is kept; to delete it for good, first annotate it with chandler.io/discard=true
  - expression: request.operation != 'DELETE' || request.resource.resource != 'closedmonths'
    reason: Forbidden
    message: a month cannot be reopened
  - expression: >-
      request.operation != 'UPDATE' || ['chandler.io/month', 'chandler.io/payer'].all(label,
      object.metadata.?labels[?label] == oldObject.metadata.?labels[?label])
    message: "metadata.labels: invoices are found by chandler.io/month and chandler.io/payer, which never change"
{{- range list "copies" "records" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-invoice-{{ . }}
  annotations: {{ include "chandler.keep" $ }}
spec:
  policyName: chandler-invoice-{{ . }}
  validationActions: [Deny]
{{- end }}
