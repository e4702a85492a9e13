package workloads

import (
	corev1 "k8s.io/api/core/v1"
	helpers "k8s.io/component-helpers/resource"
)

// podRequests returns what a pod holds, with its overhead counted once.
//
// The helper is kept away from the totals in the pod's status, because it would add the overhead to
// them, and the kubelet has done so already. The statuses of containers never include it.
func podRequests(pod *corev1.Pod) corev1.ResourceList {
	requests := helpers.PodRequests(pod, helpers.PodResourcesOptions{UseStatusResources: true, UseDRANodeAllocatableResourceClaimStatus: true})
	if pod.Spec.Resources == nil {
		return requests
	}
	// Only the totals show a resize of pod-level requests. Of the two, allocatedResources is exact:
	// status.resources has a CPU that is rounded to a cgroup's weight, and a memory that may lack the overhead.
	refused := helpers.IsPodResizeInfeasible(pod)
	for name := range pod.Spec.Resources.Requests {
		if allocated, ok := pod.Status.AllocatedResources[name]; ok && (refused || allocated.Cmp(requests[name]) > 0) {
			requests[name] = allocated
		}
	}
	return requests
}
