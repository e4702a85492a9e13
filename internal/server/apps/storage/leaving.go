package storage

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/warn"
)

// warnOfKeptVolumes names the volumes that a deletion would leave behind. Tenants cannot read claims to see for themselves.
func (b *Backend) warnOfKeptVolumes(ctx context.Context, hr *helmv2.HelmRelease) {
	kept, err := keptVolumes(ctx, b.gate.Cluster.Client, hr)
	if err != nil {
		warn.Client(ctx, "cannot tell which of its volumes would be left behind: "+err.Error())
	}
	for _, claim := range kept {
		warn.Client(ctx, appsv1.KeptVolumeWarning(claim))
	}
}

func keptVolumes(ctx context.Context, c client.Reader, hr *helmv2.HelmRelease) (kept []string, _ error) {
	var workloads cozyv1.WorkloadList
	if err := c.List(ctx, &workloads, client.InNamespace(hr.Namespace), client.MatchingLabels{cozyv1.ReleaseLabel: hr.Name}); err != nil {
		return nil, err
	}
	for _, w := range workloads.Items {
		if len(w.OwnerReferences) == 0 || w.OwnerReferences[0].Kind != "PersistentVolumeClaim" {
			continue
		}
		claim := &corev1.PersistentVolumeClaim{}
		err := c.Get(ctx, client.ObjectKey{Namespace: hr.Namespace, Name: w.OwnerReferences[0].Name}, claim)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if err == nil && outlivesUninstall(claim, hr) {
			kept = append(kept, claim.Name)
		}
	}
	return kept, nil
}

// outlivesUninstall reports whether neither Helm nor the garbage collector would delete a claim.
func outlivesUninstall(claim *corev1.PersistentVolumeClaim, hr *helmv2.HelmRelease) bool {
	if len(claim.OwnerReferences) > 0 || claim.DeletionTimestamp != nil {
		return false
	}
	if helmrecord.Maker(claim) != release.HelmName(hr) {
		return true
	}
	// An uninstall goes by the chart's manifest, which does not have the policy that a pause has put on the claim.
	_, setByPause := claim.Annotations[release.BeforePauseAnnotation]
	return claim.Annotations["helm.sh/resource-policy"] == "keep" && !setByPause
}
