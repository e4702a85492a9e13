package podowner

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// Mounts names the claims of a pod, with those that Kubernetes makes for its ephemeral volumes.
func Mounts(pod *corev1.Pod) (claims []string) {
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			claims = append(claims, pod.Name+"-"+volume.Name)
		}
	}
	return claims
}

// ClaimStems returns the names of a StatefulSet's claims, without the ordinals at their ends.
func ClaimStems(set *appsv1.StatefulSet) (stems []string) {
	for _, template := range set.Spec.VolumeClaimTemplates {
		stems = append(stems, template.Name+"-"+set.Name)
	}
	return stems
}

// StemOf returns the name of a claim without the ordinal at its end, or nothing if it has none.
func StemOf(claim string) string {
	dash := strings.LastIndexByte(claim, '-')
	if _, err := strconv.ParseUint(claim[dash+1:], 10, 32); dash < 0 || err != nil {
		return ""
	}
	return claim[:dash]
}
