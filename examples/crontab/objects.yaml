apiVersion: example.com/v1beta1
kind: CronTab
metadata:
  name: local-crontab
hostPort: localhost:1234
---
apiVersion: example.com/v1beta1
kind: CronTab
metadata:
  name: remote-crontab
hostPort: example.com:2345
