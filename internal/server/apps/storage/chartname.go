package storage

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// checkChartName refuses a new release that would share its HelmChart with another. Flux names that
// object "namespace-release", puts it beside the chart's source and does not check whose it is. Two
// such releases would install each other's chart, which can delete their data.
//
// Only the mirror is asked, so that a create costs no further request.
func (b *Backend) checkChartName(hr *helmv2.HelmRelease, application string) error {
	if hr.Spec.Chart == nil {
		return nil
	}
	name, home := hr.GetHelmChartName(), hr.Spec.Chart.GetNamespace(hr.Namespace)
	for i, char := range name {
		if char != '-' || i == len(hr.Namespace) {
			continue
		}
		other := b.mirror.CachedOfAnyKind(name[:i], name[i+1:])
		if other == nil || other.Release.Spec.Chart == nil || other.Release.Spec.Chart.GetNamespace(name[:i]) != home {
			continue
		}
		// The other release is someone else's, so the message says nothing of it.
		refusal := apierrors.NewConflict(b.groupResource(), application, nil)
		refusal.ErrStatus.Message = fmt.Sprintf("%s %q cannot be created: metadata.name cannot be used in this namespace; choose another name",
			b.groupResource(), application)
		return refusal
	}
	return nil
}
