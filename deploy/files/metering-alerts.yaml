groups:
- name: chandler-metering
  rules:
  - alert: ChandlerOutboxStuck
    expr: max(chandler_metering_outbox_age_seconds) > 900
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A usage store has not taken records for 15 minutes. They are waiting in etcd.
  - alert: ChandlerOutboxFilling
    expr: max(chandler_metering_outbox_records / chandler_metering_outbox_limit_records) > 0.5
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: The usage outbox is half full. Once it is full, deleted Workloads and their namespaces stay.
  - alert: ChandlerUsageStoreUnhealthy
    expr: min by (store) (chandler_metering_store_healthy) == 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: A usage store is down or has lost records. The UsageLedger says which.
  - alert: ChandlerWatermarkLagging
    expr: min(chandler_metering_watermark_lag_seconds) > 300
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: Usage has been provisional for more than 5 minutes.
  - alert: ChandlerMeteringDown
    expr: absent(chandler_metering_watermark_lag_seconds)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No controller is metering. Pods that come and go now will not be billed.
