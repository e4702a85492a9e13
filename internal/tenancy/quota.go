package tenancy

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chandler-io/chandler/internal/definition/reserves"
)

// Resource is the name of a field of spec.quota.
type Resource string

// The resources of a quota.
const (
	CPU           Resource = "cpu"
	Memory        Resource = "memory"
	Storage       Resource = "storage"
	LoadBalancers Resource = "loadBalancers"
	Applications  Resource = "applications"
)

// Resources lists them all.
var Resources = []Resource{CPU, Memory, Storage, LoadBalancers, Applications}

var quotaKeys = map[Resource]corev1.ResourceName{
	CPU:           corev1.ResourceRequestsCPU,
	Memory:        corev1.ResourceRequestsMemory,
	Storage:       corev1.ResourceRequestsStorage,
	LoadBalancers: corev1.ResourceServicesLoadBalancers,
	Applications:  "count/helmreleases.helm.toolkit.fluxcd.io",
}

// Quota holds an amount of some resources. As a limit, what it lacks is unlimited. As a use, what it lacks is zero.
type Quota map[Resource]resource.Quantity

// QuotaOf reads a list of a ResourceQuota.
func QuotaOf(list corev1.ResourceList) Quota {
	q := Quota{}
	for r, key := range quotaKeys {
		if amount, ok := list[key]; ok {
			q[r] = amount
		}
	}
	return q
}

// List returns q as a list for a ResourceQuota.
func (q Quota) List() corev1.ResourceList {
	list := corev1.ResourceList{}
	for r, amount := range q {
		list[quotaKeys[r]] = amount
	}
	return list
}

// Equal reports whether two quotas have the same resources in the same amounts.
func (q Quota) Equal(other Quota) bool { return maps.EqualFunc(q, other, resource.Quantity.Equal) }

// Add adds an amount of one resource.
func (q Quota) Add(r Resource, amount resource.Quantity) { q[r] = plus(q[r], amount) }

// AddAll adds another use.
func (q Quota) AddAll(other Quota) {
	for r, amount := range other {
		q.Add(r, amount)
	}
}

// SubtractAll takes away another use, down to zero.
func (q Quota) SubtractAll(other Quota) {
	for r, amount := range other {
		q[r] = minus(q[r], amount)
	}
}

// Replace takes the amounts that another quota has.
func (q Quota) Replace(other Quota) { maps.Copy(q, other) }

// AtLeast raises each amount to that of another use.
func (q Quota) AtLeast(other Quota) {
	for r, amount := range other {
		q[r] = larger(q[r], amount)
	}
}

// AddReservations adds what an application reserves.
func (q Quota) AddReservations(reservations []reserves.Reservation) {
	for _, each := range reservations {
		if each.HasPod {
			q.Add(CPU, times(each.CPU, each.Count))
			q.Add(Memory, times(each.Memory, each.Count))
		}
		q.Add(Storage, times(each.Storage, each.Count))
		q.Add(LoadBalancers, Count(int(each.LoadBalancers)))
	}
}

// Count returns a number of things as an amount.
func Count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// Nothing has zero of every resource.
func Nothing() Quota {
	q := Quota{}
	for _, r := range Resources {
		q[r] = resource.Quantity{}
	}
	return q
}

func plus(a, b resource.Quantity) resource.Quantity {
	sum := a.DeepCopy()
	sum.Add(b)
	return sum
}

// minus returns a - b, or zero if b is larger.
func minus(a, b resource.Quantity) resource.Quantity {
	if !exceeds(a, b) {
		return resource.Quantity{}
	}
	rest := a.DeepCopy()
	rest.Sub(b)
	return rest
}

func times(each resource.Quantity, count int64) resource.Quantity {
	product := each.DeepCopy()
	product.Mul(count) // its result says only whether the product fits an int64
	return product
}

func exceeds(a, b resource.Quantity) bool { return a.Cmp(b) > 0 }

func larger(a, b resource.Quantity) resource.Quantity {
	if exceeds(b, a) {
		return b
	}
	return a
}

func smaller(a, b resource.Quantity) resource.Quantity {
	if exceeds(a, b) {
		return b
	}
	return a
}

func text(amount resource.Quantity) string { return amount.String() }
