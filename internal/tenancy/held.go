package tenancy

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// HeldBy adds up what some Workloads hold. They do not count applications.
func HeldBy(workloads []cozyv1.Workload) Quota {
	held := Nothing()
	for _, w := range workloads {
		isBalancer := false
		for key, amount := range w.Status.Resources {
			switch {
			case key == corev1.ResourceCPU:
				held.Add(CPU, amount)
			case key == corev1.ResourceMemory:
				held.Add(Memory, amount)
			case strings.HasSuffix(string(key), cozyv1.StorageSuffix):
				held.Add(Storage, amount)
			case strings.HasSuffix(string(key), cozyv1.AddressSuffix):
				isBalancer = true
			}
		}
		if isBalancer {
			held.Add(LoadBalancers, Count(1))
		}
	}
	return held
}
