apiVersion: chandler.io/v1alpha1
kind: PriceList
metadata:
  name: default
spec:
  currency: EUR
  provider: Example Hosting
  prices:
  - {resourceType: vCPUHours, price: "0.02"}
  - {resourceType: vCPUHours, price: "0.018", effectiveFrom: "2027-01-01"}
  - {resourceType: vCPUHours, price: "0.035", kind: postgres, type: primary}
  - {resourceType: MemoryGiBHours, price: "0.004"}
  - {resourceType: PersistentVolumeGBHours, price: "0.0001"}
  - {resourceType: PersistentVolumeGBHours, price: "0.0003", class: nvme}
  - {resourceType: BackupGBHours, price: "0.00003"}
  - {resourceType: LoadBalancerHours, price: "0.005"}
  - {resourceType: IPAddressHours, price: "0"}
  - {resourceType: nvidia.com/gpu, price: "1.20"}
  - {resourceType: EphemeralStorageGiBHours, price: "0"}
  - {resourceType: LifetimeHours, price: "0"}
