package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/release"
)

// checkStoredVersions fails if values are, or may be, stored in an API version that a restored form could not read.
func (r *Rollout) checkStoredVersions(ctx context.Context, back *restoration) error {
	counts, err := r.countStored(ctx)
	if err != nil {
		return fmt.Errorf("reading the releases of %s: %w", r.def.Name, err)
	}
	restored := &cozyv1.ApplicationDefinition{Spec: back.spec}
	for _, version := range slices.Concat(slices.Sorted(maps.Keys(counts)), r.def.Status.StoredVersions) {
		if !definition.HasVersion(restored, version) {
			return fmt.Errorf("generation %d of %s lacks API version %s, to which stored values have moved (%d application(s) so far); "+
				"edit the definition instead: keep %[3]s and its conversion, and bring back the old chart and storage version",
				back.from, r.def.Name, version, counts[version])
		}
	}
	return nil
}

// countStored counts the kind's releases by the API version of their values.
func (r *Rollout) countStored(ctx context.Context) (map[string]int, error) {
	served := r.def.Served()
	settings, _ := definition.Resolve(served, definition.Platform{Group: r.group}) // its problems do not concern versions
	releases := &metav1.PartialObjectMetadataList{}
	releases.SetGroupVersionKind(helmv2.GroupVersion.WithKind("HelmReleaseList"))
	counts := map[string]int{}
	_, err := kube.List(ctx, r.client, releases, func(hr *metav1.PartialObjectMetadata) {
		if release.Belongs(hr, served, r.group) {
			counts[release.StoredVersion(hr, settings)]++
		}
	}, client.MatchingLabels{appsv1.KindLabel: served.Spec.Application.Kind})
	return counts, err
}
