package cause

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// provisionTime is how long a claim may wait for a volume, with no word of a failure, before that is reported.
const provisionTime = 15 * time.Second

// OfClaim finds why a claim has no volume, or not the one that it asks for. warning is the message of its latest warning Event, if it has one.
func OfClaim(claim *corev1.PersistentVolumeClaim, warning string, now time.Time) Cause {
	class, size := volume.GetPersistentVolumeClaimClass(claim), claim.Spec.Resources.Requests.Storage()
	late := now.Sub(claim.CreationTimestamp.Time) > provisionTime
	switch {
	case claim.Status.Phase == corev1.ClaimBound:
		return OfGrowth(claim)
	case claim.Status.Phase == corev1.ClaimLost:
		return New(appsv1.ReasonStorageUnavailable, "The disk behind volume %s is lost. Ask your provider.", claim.Name)
	case warning != "":
		return New(appsv1.ReasonStorageUnavailable, "Volume %s of %s cannot be provided: %s. Choose another size or storage class, or ask your provider.",
			claim.Name, size, Quote(warning))
	case class == "" && claim.Spec.VolumeName == "":
		return New(appsv1.ReasonStorageUnavailable, "Volume %s names no storage class, and the cluster has no default. Set a class in the spec, or ask your provider.", claim.Name)
	// Without this annotation the claim waits for its pod to be scheduled, and the pod tells why that is not.
	case late && claim.Annotations[volume.AnnStorageProvisioner] != "":
		return New(appsv1.ReasonStorageUnavailable, "Storage class %s has yet to provide volume %s of %s. If that lasts, choose another class or ask your provider.",
			class, claim.Name, size)
	}
	return Cause{}
}

// OfGrowth finds why a claim has not grown, once Kubernetes has accepted that it should. Its request can then be
// lowered again, but not as far as the size that it has.
func OfGrowth(claim *corev1.PersistentVolumeClaim) Cause {
	wanted, has := claim.Spec.Resources.Requests.Storage(), claim.Status.Capacity.Storage()
	for _, c := range claim.Status.Conditions {
		failed := c.Type == corev1.PersistentVolumeClaimControllerResizeError || c.Type == corev1.PersistentVolumeClaimNodeResizeError
		if failed && c.Status == corev1.ConditionTrue && wanted.Cmp(*has) > 0 {
			return New(appsv1.ReasonStorageUnavailable, "Volume %s cannot grow to %s: %s. Choose a smaller size that is above %s, or ask your provider.",
				claim.Name, wanted, Quote(c.Message), has)
		}
	}
	return Cause{}
}

// OfMissingClaim explains a pod that mounts a claim which does not exist.
func OfMissingClaim(pod *corev1.Pod, name string) Cause {
	return New(appsv1.ReasonStorageUnavailable, "Pod %s needs volume %s, which does not exist. Correct the spec, or ask your provider.", pod.Name, name)
}
