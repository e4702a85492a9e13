# kubectl create -f examples/usagereport.yaml -o yaml
apiVersion: billing.aenix.io/v1alpha1
kind: UsageReport
query:
  tenant: tenant-acme
  startTimestamp: "2026-11-01T00:00:00Z"
  endTimestamp: "2026-12-01T00:00:00Z"
  includeSubTenants: true
  groupBy: application
