apiVersion: v2
name: chandler
description: Turns Helm charts into managed services behind the Kubernetes API
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.34.0-0"
