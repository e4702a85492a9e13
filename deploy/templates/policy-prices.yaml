{{- /*
These hold for everyone, and also while Chandler is down or uninstalled. They take no parameters: the locks are on the
list itself, so no cache can be behind. Dates are compared as text, and a month's last day is at most its "-31".
*/}}
{{- define "chandler.priceEdits" -}}
# A list may have 2,000 prices, so they are compared through maps.
- name: before
  expression: "oldObject == null ? [] : oldObject.spec.prices"
- name: after
  expression: "object == null ? [] : object.spec.prices"
{{- range list "before" "after" }}
- name: {{ . }}ByKey
  expression: variables.{{ . }}.transformMapEntry(i, p, { {{ include "chandler.priceKey" . }}:p.price })
{{- end }}
- name: added
  expression: variables.after.filter(p, variables.beforeByKey[?{{ include "chandler.priceKey" . }}].orValue('') != p.price)
- name: removed
  expression: variables.before.filter(p, !({{ include "chandler.priceKey" . }} in variables.afterByKey))
- name: currenciesBefore
  expression: "oldObject == null ? [] : oldObject.spec.?currencyChanges.orValue([])"
- name: currenciesAfter
  expression: "object == null ? [] : object.spec.?currencyChanges.orValue([])"
- name: editedCurrencies
  expression: >-
    variables.currenciesAfter.filter(c, !(c in variables.currenciesBefore)) +
    variables.currenciesBefore.filter(c, !(c in variables.currenciesAfter))
{{- end }}
{{- /* Each free text follows its length, so that no two prices have one key. */}}
{{- define "chandler.priceKey" -}}
(p.effectiveFrom + string(size(p.kind)) + '/' + p.kind + string(size(p.type)) + '/' + p.type + string(size(p.class)) + '/' + p.class + p.resourceType)
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-prices
  annotations: {{ include "chandler.keep" . }}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [pricelists, pricelists/status]
      operations: [CREATE, UPDATE, DELETE]
  variables:
  {{- include "chandler.priceEdits" . | nindent 2 }}
  - name: locks
    expression: "oldObject == null ? [] : oldObject.?status.?locks.orValue([])"
  - name: lastMonth
    expression: "variables.locks.map(l, string(l.month)).sort().reverse()[?0].orValue('')"
  # An edited price reaches a month that used its resource type and ends after its date, unless a successor has taken
  # over by the month's first day. If the successor is edited too, it is judged in its turn.
  - name: reaching
    expression: >-
      (variables.added + variables.removed).filter(p, p.effectiveFrom <= variables.lastMonth + '-31' &&
      variables.locks.exists(l, p.effectiveFrom <= l.month + '-31' && p.resourceType in l.?resourceTypes.orValue([]) &&
      !variables.after.exists(next, next.resourceType == p.resourceType && next.kind == p.kind && next.type == p.type &&
      next.class == p.class && next.effectiveFrom > p.effectiveFrom && next.effectiveFrom <= l.month + '-01')))
  # Lists that were stored with such prices stay editable, and can be restored.
  - name: capitalised
    expression: variables.added.filter(p, p.kind != p.kind.lowerAscii() && !({{ include "chandler.priceKey" . }} in variables.beforeByKey))
  - name: classless
    expression: >-
      variables.added.filter(p, p.class != '' && !(p.resourceType in ['PersistentVolumeGBHours', 'IPAddressHours']) &&
      !({{ include "chandler.priceKey" . }} in variables.beforeByKey))
  - name: restored
    expression: "oldObject == null && object.metadata.?labels[?'velero.io/restore-name'].hasValue()"
  validations:
  - expression: object != null || size(variables.locks) == 0
    reason: Forbidden
    messageExpression: >-
      'closed months up to ' + variables.lastMonth + ' rest on this list, so it cannot be deleted; add prices with later dates'
  - expression: object == null || variables.locks.all(l, l in object.?status.?locks.orValue([]))
    reason: Forbidden
    message: "status.locks: a closed month cannot be reopened"
  - expression: >-
      object == null || size(variables.locks) == 0 ||
      (object.spec.currency == oldObject.spec.currency && variables.editedCurrencies.all(c, c.effectiveFrom > variables.lastMonth + '-31'))
    reason: Forbidden
    messageExpression: >-
      'spec.currency: ' + variables.lastMonth + ' is closed, so the currency until then cannot change; ' +
      'add an item to spec.currencyChanges for a later month, with prices from that day'
  - expression: object == null || size(variables.locks) == 0 || size(variables.reaching) == 0
    reason: Forbidden
    message: "spec.prices: this would change the prices of a closed month; keep them, and add prices with a later effectiveFrom"
    messageExpression: >-
      'spec.prices: adding, changing or removing the price of ' + variables.reaching[0].resourceType + ' from ' +
      variables.reaching[0].effectiveFrom + ' would reach a closed month; leave it as it was, and add a price whose effectiveFrom is after ' +
      variables.lastMonth
  - expression: variables.restored || size(variables.capitalised) == 0
    messageExpression: >-
      'spec.prices: usage has its kind in lower case, so write kind: ' + variables.capitalised[0].kind.lowerAscii()
  - expression: variables.restored || size(variables.classless) == 0
    messageExpression: >-
      'spec.prices: ' + variables.classless[0].resourceType + ' has no class, so a price with one would never apply; ' +
      'only PersistentVolumeGBHours and IPAddressHours have'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: chandler-past-prices
  annotations: {{ include "chandler.keep" . }}
spec:
  matchConstraints:
    resourceRules:
    - apiGroups: [chandler.io]
      apiVersions: ["*"]
      resources: [pricelists]
      operations: [UPDATE, DELETE]
  variables:
  {{- include "chandler.priceEdits" . | nindent 2 }}
  # A policy has no clock, but a write that adds or changes a field leaves its time in managedFields. One that only removes does not.
  - name: today
    expression: >-
      dyn(object.metadata).?managedFields.orValue([]).filter(m, has(m.time)).map(m, string(m.time).substring(0, 10)).
      sort().reverse()[?0].orValue('9999')
  - name: backdated
    expression: variables.added.filter(p, p.effectiveFrom <= variables.today)
  validations:
  - expression: object != null
    message: past usage loses its costs, and a new list will price it anew
  - expression: >-
      object == null || (object.spec.currency == oldObject.spec.currency &&
      variables.editedCurrencies.all(c, c.effectiveFrom > variables.today))
    message: >-
      this changes the currency of past usage, and converts nothing; to change it from a later month on, add an item to spec.currencyChanges
  - expression: object == null || size(variables.backdated) == 0
    messageExpression: >-
      'the price of ' + variables.backdated[0].resourceType + ' holds from ' + variables.backdated[0].effectiveFrom +
      ', so it reprices past usage; to change only future costs, add a price with a later effectiveFrom'
  - expression: object == null || size(variables.removed) == 0
    messageExpression: >-
      'removing the price of ' + variables.removed[0].resourceType + ' reprices any past usage since ' + variables.removed[0].effectiveFrom
  - expression: variables.after.all(p, p.kind == p.kind.lowerAscii())
    message: a price has a kind with capitals, which applies only to Workloads that spell it so; those of the catalog are in lower case
{{- range $name, $action := dict "prices" "Deny" "past-prices" "Warn" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: chandler-{{ $name }}
  annotations: {{ include "chandler.keep" $ }}
spec:
  policyName: chandler-{{ $name }}
  validationActions: [{{ $action }}]
{{- end }}
