replicas: 1
storage:
  size: 1Gi
  class: ""
