# The schema in ../definition.yaml describes these values.
quota: {}
isolated: true
allowFrom: []
podSecurity: baseline
