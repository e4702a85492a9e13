# How many copies run.
replicas: 1
# The heading of the page.
title: Guestbook
image: nginx:1.29
storage:
  # The size of each copy's disk.
  size: 1Gi
# What each copy reserves.
resources:
  requests:
    cpu: 250m
    memory: 256Mi
# Further objects to install with the release.
extraObjects: []
