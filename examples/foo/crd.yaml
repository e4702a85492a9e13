# An ordinary CRD whose v2 adds a field. Without the policy, an edit through v1 would erase it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: foos.foo.example.com
spec:
  group: foo.example.com
  scope: Namespaced
  names: {kind: Foo, singular: foo, plural: foos}
  versions:
  - name: v1
    served: true
    storage: false
    deprecated: true
    deprecationWarning: foo.example.com/v1 is deprecated; use v2
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              value: {type: string}
  - name: v2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              value: {type: string}
              anotherValue: {type: string}
---
apiVersion: chandler.io/v1alpha1
kind: ConversionPolicy
metadata:
  name: foos.foo.example.com
spec:
  rules:
  - {from: v1, to: v2}
