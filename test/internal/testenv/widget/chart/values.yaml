controller: StatefulSet
replicas: 1
image: docker.io/library/redis:7.2-bookworm
script: exec sleep infinity
# command takes the place of the script.
command: []
cpu: 10m
# A volume, if size is set.
size: ""
storageClass: ""
# hold keeps the pods from starting on simulated nodes.
hold: false
# refuse makes the chart fail with this message.
refuse: ""
# hook is a Job at these steps. Its pod has the image, script and CPU of the others.
hook: ""
# pod is merged into the spec of each pod, and extra holds further objects.
pod: {}
extra: []
