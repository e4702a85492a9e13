# An ordinary CRD whose v1 splits hostPort in two, and the policy that converts it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: crontabs.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: CronTab, singular: crontab, plural: crontabs}
  versions:
  - name: v1beta1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          # Kubernetes stores what the schema admits, so the schema must be as strict as the check below.
          hostPort: {type: string, pattern: '^[^:]+:[0-9]+$'}
  - name: v1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          host: {type: string, pattern: '^[^:]+$'}
          port: {type: string, pattern: '^[0-9]+$'}
---
apiVersion: chandler.io/v1alpha1
kind: ConversionPolicy
metadata:
  name: crontabs.example.com
spec:
  rules:
  - from: v1beta1
    to: v1
    forward:
      check:
      - rule: self.hostPort.contains(':')
        message: hostPort must be a host, a colon and a port
      set:
        host: self.hostPort.split(':')[0]
        port: self.hostPort.split(':')[1]
    backward:
      set:
        hostPort: self.host + ':' + self.port
