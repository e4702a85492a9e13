package loadbalancer

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// TestServicesKeepAddressesOfTheirOwn lets Services come and go, their status lag, and the balancer restart.
func TestServicesKeepAddressesOfTheirOwn(t *testing.T) {
	const usable = 7
	pool, random := netip.MustParsePrefix("127.80.1.0/29"), rand.New(rand.NewPCG(1, 2))
	var services []corev1.Service
	var addresses map[types.UID]netip.Addr
	setStatus := func(s *corev1.Service, ip string) {
		s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: ip}}
	}
	for step := range 2000 {
		remembered := addresses
		switch at := random.IntN(len(services) + 1); {
		case random.IntN(10) == 0:
			for i := range services {
				setStatus(&services[i], addresses[services[i].UID].String())
			}
			remembered = nil
		case at < len(services) && random.IntN(12) < len(services):
			services = slices.Delete(services, at, at+1)
		default:
			service := corev1.Service{ObjectMeta: metav1.ObjectMeta{UID: types.UID(fmt.Sprint(step))}}
			setStatus(&service, fmt.Sprint("127.80.", random.IntN(3), ".", random.IntN(8))) // as restored from elsewhere
			services = slices.Insert(services, at, service)
		}
		next, taken := assign(pool, remembered, services), map[netip.Addr]bool{}
		for uid, address := range next {
			if old, had := addresses[uid]; taken[address] || !pool.Contains(address) || (had && old != address) {
				t.Fatalf("step %d: %v became %v", step, addresses, next)
			}
			taken[address] = true
		}
		if len(next) != min(len(services), usable) {
			t.Fatalf("step %d: %d of %d Services have an address", step, len(next), len(services))
		}
		addresses = next
	}
}
