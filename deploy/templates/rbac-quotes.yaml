# Bound in a namespace, this asks for prices there. A Quote writes nothing, and needs the right to get its applications too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: chandler-price-reader
  labels:
    chandler.io/aggregate-to-view: "true"
rules:
- apiGroups: [billing.aenix.io]
  resources: [quotes]
  verbs: [create]
- apiGroups: [billing.aenix.io]
  resources: [catalogs]
  verbs: [get]
