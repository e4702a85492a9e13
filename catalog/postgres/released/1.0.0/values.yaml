# The schema in ../definition.yaml describes these values.
replicas: 2
version: "17"
size: 10Gi
storageClass: ""
keepVolume: false
resources:
  cpu: 500m
  memory: 512Mi
users: []
databases: []

# Not in the schema: a platform sets this in the definition's release.values.
image: docker.io/library/postgres
