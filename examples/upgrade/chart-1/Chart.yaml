apiVersion: v2
name: queue
version: 1.0.0
description: Writes its values to a ConfigMap, to show them moving between versions
