package quota

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

func TestMeters(t *testing.T) {
	var namespace struct {
		Quotas    []corev1.ResourceQuota
		Workloads []cozyv1.Workload
	}
	if err := yaml.Unmarshal([]byte(`
quotas:
- metadata: {name: tenant}
  spec: {hard: {requests.cpu: 16, requests.memory: 1Gi, count/helmreleases.helm.toolkit.fluxcd.io: 0}}
  status: {used: {requests.cpu: 1500m, requests.memory: 1023Mi}}
- metadata: {name: tenant-share}
  spec: {hard: {requests.cpu: 12, requests.memory: 1Gi}}
  status: {used: {requests.cpu: 1500m, requests.memory: 1023Mi}}
- metadata: {name: scoped}
  spec: {hard: {requests.cpu: 0}, scopes: [Terminating]}
workloads:
- status: {resources: {fast.storageclass.storage.k8s.io/requests.storage: 1Ti}}
- status: {resources: {slow.storageclass.storage.k8s.io/requests.storage: 512Mi, backup-storage: 5Gi}}
- status: {resources: {public.ipaddresspool.metallb.io/requests.ipaddresses: 0}}`), &namespace); err != nil {
		t.Fatal(err)
	}
	want := []Meter{
		{Label: "CPU", Used: "1.5", Limit: "12", Delegated: "4", Percent: 12},
		{Label: "Memory", Used: "1,023 MiB", Limit: "1 GiB", Percent: 99},
		{Label: "Storage", Used: "1,024.5 GiB"},
		{Label: "Load balancers", Used: "1"},
		{Label: "Applications", Used: "0", Limit: "0", Percent: 100},
	}
	if diff := cmp.Diff(want, Meters(namespace.Quotas, namespace.Workloads)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
