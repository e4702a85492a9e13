package repair

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
)

// StuckPods returns the broken pods that a StatefulSet means to replace, in the order in which it would. It waits for
// them to be ready first, so they would stay for ever, even when the change is what mends them.
//
// There are none while a pod that has the change is not ready. The change may then be the fault, and the older pods
// are all that still serves.
func StuckPods(set *appsv1.StatefulSet, pods []corev1.Pod, broken func(*corev1.Pod) bool) (stuck []corev1.Pod) {
	strategy := set.Spec.UpdateStrategy
	if set.Status.ObservedGeneration != set.Generation || strategy.Type != appsv1.RollingUpdateStatefulSetStrategyType {
		return nil
	}
	first := ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
	// A pod below the partition comes back as it was. With no parameters, Kubernetes takes the number of old pods
	// that are left for the partition, so only the last of them comes back changed.
	partition := max(0, set.Status.CurrentReplicas-1)
	if strategy.RollingUpdate != nil {
		partition = ptr.Deref(strategy.RollingUpdate.Partition, 0)
	}
	for _, pod := range pods {
		switch {
		case !metav1.IsControlledBy(&pod, set):
		case pod.DeletionTimestamp != nil:
			return nil
		case objects.IsReady(&pod):
		case pod.Labels[appsv1.StatefulSetRevisionLabel] == set.Status.UpdateRevision:
			return nil
		case ordinalOf(pod) >= int(first+partition) && broken(&pod):
			stuck = append(stuck, pod)
		}
	}
	slices.SortFunc(stuck, func(a, b corev1.Pod) int { return ordinalOf(b) - ordinalOf(a) })
	return stuck
}

func ordinalOf(pod corev1.Pod) int {
	ordinal, err := strconv.Atoi(pod.Labels[appsv1.PodIndexLabel])
	if err != nil {
		return -1
	}
	return ordinal
}
