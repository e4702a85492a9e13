package usage

import (
	"cmp"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// ReleaseOfMonitor returns the name of the HelmRelease that a WorkloadMonitor belongs to, or nothing. An application's
// status and its bill both go by it.
func ReleaseOfMonitor(monitor metav1.Object) string {
	if owner := metav1.GetControllerOf(monitor); owner != nil && owner.Kind == helmv2.HelmReleaseKind {
		return owner.Name
	}
	name := cmp.Or(monitor.GetLabels()[cozyv1.ReleaseLabel], InstalledBy(monitor))
	for _, owner := range monitor.GetOwnerReferences() {
		if owner.Kind == helmv2.HelmReleaseKind {
			name = cmp.Or(name, owner.Name)
		}
	}
	return name
}

// InstalledBy returns the name of the HelmRelease whose chart holds an object, or nothing. Flux's label comes first,
// because Helm's annotation has the HelmRelease's spec.releaseName, which may differ from its name.
func InstalledBy(object metav1.Object) string {
	return cmp.Or(object.GetLabels()[helmv2.GroupVersion.Group+"/name"], object.GetAnnotations()["meta.helm.sh/release-name"])
}
