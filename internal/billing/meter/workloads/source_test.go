package workloads

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

func TestWorkloadNamesAreValidAndDistinct(t *testing.T) {
	sources := map[string]string{}
	add := func(name string) string {
		got := workloadName(pods, name)
		if errs := validation.IsDNS1123Subdomain(got); len(errs) > 0 || sources[got] != "" && sources[got] != name || !ours(got) {
			t.Fatalf("%q became %q, as did %q: %v", name, got, sources[got], errs)
		}
		sources[got] = name
		return got
	}
	for length := 240; length <= 253; length++ {
		for dot := 210; dot < 220; dot++ {
			shortened := add(strings.Repeat("a", dot) + "." + strings.Repeat("b", length-dot-1))
			add(strings.TrimPrefix(shortened, "pod-"))
		}
	}
	if got := add("db-0"); got != "pod-db-0" {
		t.Errorf("got %q", got)
	}
}

func TestResources(t *testing.T) {
	pod := func(change func(*corev1.Pod)) *source { return reducePod(scheduled(0, change)) }
	claim := func(class *string, capacity string) *source {
		c := &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: class}}
		c.Spec.Resources.Requests = corev1.ResourceList{"storage": resource.MustParse("1k")}
		if capacity != "" {
			c.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: corev1.ResourceList{"storage": resource.MustParse(capacity)}}
		}
		return reduceClaim(c)
	}
	balancer := func(key, pool string) *source {
		s := &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}
		s.Annotations = map[string]string{key: pool}
		s.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "127.0.0.2"}, {IP: "::1"}, {Hostname: "localhost"}}
		return reduceService(s)
	}
	for _, c := range []struct {
		name   string
		source *source
		want   string
	}{
		{"the peak of init containers", pod(func(p *corev1.Pod) { p.Spec.InitContainers = []corev1.Container{{Resources: requests("3")}} }), "cpu=3"},
		{"overhead", pod(func(p *corev1.Pod) { p.Spec.Overhead = requests("250m").Requests }), "cpu=1.25"},
		{"pod-level requests", pod(func(p *corev1.Pod) { p.Spec.Resources = ptr.To(requests("2")) }), "cpu=2"},
		{"growing in place", pod(sized("2", "1")), "cpu=2"},
		{"no class", claim(nil, ""), "default" + cozyv1.StorageSuffix + "=1000"},
		{"the empty class", claim(ptr.To(""), "2k"), "default" + cozyv1.StorageSuffix + "=2000"},
		{"a class", claim(ptr.To("nvme"), "2k"), "nvme" + cozyv1.StorageSuffix + "=2000"},
		{"a pool", balancer("metallb.io/ip-allocated-from-pool", "public"), "public" + cozyv1.AddressSuffix + "=2"},
		{"a pool by its old key", balancer("metallb.universe.tf/ip-allocated-from-pool", "public"), "public" + cozyv1.AddressSuffix + "=2"},
		{"a pool that is no name", balancer("metallb.io/ip-allocated-from-pool", "cpu=0,x"), "default" + cozyv1.AddressSuffix + "=2"},
	} {
		if got := usage.FormatResources(c.source.resources, decimal.NewFromInt(1)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestMonitorsThatShareALabelAreFiledApart(t *testing.T) {
	index := monitorIndex{}
	for i := range 1000 {
		index.add(&monitor{spec: cozyv1.WorkloadMonitorSpec{Selector: map[string]string{"app": "redis", "instance": fmt.Sprint(i)}}})
	}
	for l, monitors := range index {
		if len(monitors) > 1 {
			t.Fatalf("an object labelled %v is compared with %d monitors", l, len(monitors))
		}
	}
	index.add(&monitor{})
	if got := index.selecting(map[string]string{"app": "redis", "instance": "7"}); len(got) != 2 {
		t.Errorf("%d monitors select the object, want its own and the one with no selector", len(got))
	}
}
