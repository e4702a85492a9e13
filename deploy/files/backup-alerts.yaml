groups:
- name: chandler-backup
  rules:
  - alert: ChandlerBackupPlanFailing
    expr: max by (tenant, plan) (chandler_backup_plan_failing) == 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: A backup plan cannot make backups, or its last one failed. Its Ready condition says why.
  - alert: ChandlerBackupPlanLate
    expr: max by (tenant, plan) (chandler_backup_plan_overdue_seconds) > 7200
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: A backup was due more than two hours ago, and no good one has been made since.
  - alert: ChandlerBackupLocationUnavailable
    expr: min by (location) (chandler_backup_location_ready) == 0
    for: 10m
    labels: {severity: critical}
    annotations:
      summary: A backup location's store is down, or its key is missing.
  - alert: ChandlerBackupsUnreadable
    expr: max by (location) (chandler_backup_location_unreadable) > 0
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: Backups are damaged or gone from their store, or no key opens them.
  - alert: ChandlerBackupControllerDown
    expr: absent(chandler_backup_location_ready)
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: No backup controller is running, or it has no location. No backups are being made.
