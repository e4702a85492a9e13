package capacity

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition/reserves"
)

// classInfix joins a storage class and a resource, in the keys of quotas.
const classInfix = ".storageclass.storage.k8s.io/"

// usage is an amount of each resource, under one of the keys that a quota has for it. See usageKey.
type usage corev1.ResourceList

// usageKey returns the key under which usage holds what a key of a quota limits. A request is the least that a
// limit can be, so it stands in for one.
func usageKey(quotaKey corev1.ResourceName) corev1.ResourceName {
	switch quotaKey {
	case corev1.ResourceRequestsCPU, corev1.ResourceLimitsCPU:
		return corev1.ResourceCPU
	case corev1.ResourceRequestsMemory, corev1.ResourceLimitsMemory:
		return corev1.ResourceMemory
	case "count/pods":
		return corev1.ResourcePods
	case "count/persistentvolumeclaims":
		return corev1.ResourcePersistentVolumeClaims
	}
	return quotaKey
}

func classKey(class string, name corev1.ResourceName) corev1.ResourceName {
	return corev1.ResourceName(class+classInfix) + name
}

var one = *resource.NewQuantity(1, resource.DecimalSI)

func (u usage) add(key corev1.ResourceName, each resource.Quantity, count int64) {
	if count == 0 || each.IsZero() {
		return
	}
	sum := each.DeepCopy()
	sum.Mul(count) // its result says only whether the product fits an int64
	sum.Add(u[key])
	u[key] = sum
}

func (u usage) addAll(other usage) {
	for key, amount := range other {
		u.add(key, amount, 1)
	}
}

// addVolumes counts volumes of a class, which is empty if they have none.
func (u usage) addVolumes(class string, size resource.Quantity, count int64) {
	u.add(corev1.ResourceRequestsStorage, size, count)
	u.add(corev1.ResourcePersistentVolumeClaims, one, count)
	if class != "" {
		u.add(classKey(class, corev1.ResourceRequestsStorage), size, count)
		u.add(classKey(class, corev1.ResourcePersistentVolumeClaims), one, count)
	}
}

func (u usage) addPods(cpu, memory resource.Quantity, count int64) {
	u.add(corev1.ResourcePods, one, count)
	u.add(corev1.ResourceCPU, cpu, count)
	u.add(corev1.ResourceMemory, memory, count)
}

func (u usage) addReservations(reservations []reserves.Reservation, known classes) {
	for _, r := range reservations {
		if r.HasPod {
			u.addPods(r.CPU, r.Memory, r.Count)
		}
		if !r.Storage.IsZero() {
			u.addVolumes(known.resolve(r.StorageClass), r.Storage, r.Count)
		}
		u.add(corev1.ResourceServicesLoadBalancers, one, r.LoadBalancers)
	}
}

func reserved(reservations []reserves.Reservation, known classes) usage {
	u := usage{}
	u.addReservations(reservations, known)
	return u
}

// heldBy returns what the objects behind some Workloads count for in a quota.
func heldBy(workloads []cozyv1.Workload) usage {
	u := usage{}
	for _, w := range workloads {
		held := w.Status.Resources
		if class, size, ok := volumeOf(w); ok {
			u.addVolumes(class, size, 1)
		} else if _, _, ok := withSuffix(held, cozyv1.AddressSuffix); ok {
			u.add(corev1.ResourceServicesLoadBalancers, one, 1)
		} else if len(held) > 0 {
			u.addPods(held[corev1.ResourceCPU], held[corev1.ResourceMemory], 1)
		}
	}
	return u
}

// volumeOf returns the class and the size of a Workload that shows a claim.
func volumeOf(w cozyv1.Workload) (class string, size resource.Quantity, ok bool) {
	return withSuffix(w.Status.Resources, cozyv1.StorageSuffix)
}

func withSuffix(resources corev1.ResourceList, suffix string) (prefix string, amount resource.Quantity, found bool) {
	for key, amount := range resources {
		if prefix, found := strings.CutSuffix(string(key), suffix); found {
			return prefix, amount, true
		}
	}
	return "", resource.Quantity{}, false
}

// beyond returns how much u has more than other, of those resources of which it has more.
func (u usage) beyond(other usage) usage {
	more := usage{}
	for key, amount := range u {
		if rest := minus(amount, other[key]); rest.Sign() > 0 {
			more[key] = rest
		}
	}
	return more
}

// minus returns a - b, or zero if b is larger.
func minus(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) <= 0 {
		return resource.Quantity{}
	}
	rest := a.DeepCopy()
	rest.Sub(b)
	return rest
}
