package workloads

import (
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chandler-io/chandler/internal/billing/usage"
)

// amounts reads a CPU and a memory, such as "50m 100".
func amounts(text string) corev1.ResourceList {
	cpu, memory, ok := strings.Cut(text, " ")
	if !ok {
		return nil
	}
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

func requirements(text string) *corev1.ResourceRequirements {
	if text == "" {
		return nil
	}
	return &corev1.ResourceRequirements{Requests: amounts(text)}
}

// Each pod has an overhead of 25m and 10 bytes. The totals are what convertStatusToAPIStatus in the
// kubelet of Kubernetes 1.37 works out; a kubelet before 1.36 leaves them out by default.
func TestOverheadIsCountedOnce(t *testing.T) {
	for _, c := range []struct {
		name                          string
		container, podLevel           string // in the spec
		allocated, actuated           string // in the container's status
		totalAllocated, totalActuated string // in the pod's status
		infeasible                    bool
		want                          string
	}{
		{name: "no status yet", container: "50m 100", want: "cpu=0.075,memory=110"},
		{name: "an old kubelet", container: "50m 100", allocated: "50m 100", actuated: "50m 100", want: "cpu=0.075,memory=110"},
		{name: "an old kubelet, shrinking", container: "20m 40", allocated: "20m 40", actuated: "50m 100", want: "cpu=0.075,memory=110"},
		{name: "an old kubelet, pod-level", podLevel: "50m 100", want: "cpu=0.075,memory=110"},
		{
			name: "starting", container: "50m 100", allocated: "50m 100", actuated: "50m 100",
			totalAllocated: "75m 110", totalActuated: "75m 110", want: "cpu=0.075,memory=110",
		},
		{
			name: "running, with the CPU read from a cgroup", container: "50m 100", allocated: "50m 100", actuated: "50m 100",
			totalAllocated: "75m 110", totalActuated: "53m 110", want: "cpu=0.075,memory=110",
		},
		{
			name: "growing", container: "200m 400", allocated: "50m 100", actuated: "50m 100",
			totalAllocated: "75m 110", totalActuated: "53m 110", want: "cpu=0.225,memory=410",
		},
		{
			name: "shrinking", container: "20m 40", allocated: "20m 40", actuated: "50m 100",
			totalAllocated: "45m 50", totalActuated: "53m 50", want: "cpu=0.075,memory=110",
		},
		{
			name: "shrunk", container: "20m 40", allocated: "20m 40", actuated: "20m 40",
			totalAllocated: "45m 50", totalActuated: "28m 50", want: "cpu=0.045,memory=50",
		},
		{
			name: "growth refused", container: "900 400", allocated: "50m 100", actuated: "50m 100", infeasible: true,
			totalAllocated: "75m 110", totalActuated: "53m 110", want: "cpu=0.075,memory=110",
		},
		{name: "pod-level, starting", podLevel: "50m 100", totalAllocated: "75m 110", totalActuated: "75m 110", want: "cpu=0.075,memory=110"},
		{
			name: "pod-level, above its container", podLevel: "50m 100", container: "10m 10", allocated: "10m 10", actuated: "10m 10",
			totalAllocated: "75m 110", totalActuated: "50m 100", want: "cpu=0.075,memory=110",
		},
		{name: "pod-level, growing", podLevel: "200m 400", totalAllocated: "75m 110", totalActuated: "50m 100", want: "cpu=0.225,memory=410"},
		{name: "pod-level, shrinking", podLevel: "20m 40", totalAllocated: "75m 110", totalActuated: "50m 100", want: "cpu=0.075,memory=110"},
		{name: "pod-level, shrunk", podLevel: "20m 40", totalAllocated: "45m 50", totalActuated: "28m 40", want: "cpu=0.045,memory=50"},
		{
			name: "pod-level, growth refused", podLevel: "900 400", infeasible: true,
			totalAllocated: "75m 110", totalActuated: "50m 100", want: "cpu=0.075,memory=110",
		},
	} {
		pod := scheduled(0)
		pod.Spec.Overhead, pod.Spec.Resources = amounts("25m 10"), requirements(c.podLevel)
		pod.Spec.Containers[0].Resources.Requests = amounts(c.container)
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "c", AllocatedResources: amounts(c.allocated), Resources: requirements(c.actuated)}}
		pod.Status.AllocatedResources, pod.Status.Resources = amounts(c.totalAllocated), requirements(c.totalActuated)
		if c.infeasible {
			pod.Status.Conditions = append(pod.Status.Conditions,
				corev1.PodCondition{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible})
		}
		if got := usage.FormatResources(reducePod(pod).resources, decimal.NewFromInt(1)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

// The kubelet's totals include what a device claim takes of the node, and its containers' statuses do not.
func TestCPUFromADeviceClaimIsCounted(t *testing.T) {
	pod := scheduled(0)
	pod.Status.NodeAllocatableResourceClaimStatuses = []corev1.NodeAllocatableResourceClaimStatus{{
		Mapping: []corev1.NodeAllocatableMappedResources{{Name: corev1.ResourceCPU, Quantity: new(resource.MustParse("2"))}},
	}}
	if got := reducePod(pod).resources[corev1.ResourceCPU]; got.String() != "3" {
		t.Errorf("got %s, want 3", &got)
	}
}
