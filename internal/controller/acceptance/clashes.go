package acceptance

import (
	"context"
	"fmt"
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

// clashes returns what in the cluster stands in the way of a valid definition.
func (a *acceptor) clashes(ctx context.Context, def *cozyv1.ApplicationDefinition) (field.ErrorList, error) {
	var all cozyv1.ApplicationDefinitionList
	if err := a.client.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	var problems field.ErrorList
	for i := range all.Items {
		other := &all.Items[i]
		holder := other.Served()
		// Of two that both wait for a first verdict, the older goes first.
		if holder == nil && other.Status.ObservedGeneration == 0 && other.CreationTimestamp.Before(&def.CreationTimestamp) {
			holder = other
		}
		if holder != nil && other.Name != def.Name {
			problems = append(problems, definition.Conflicts(def, holder)...)
		}
	}
	if len(problems) > 0 {
		return problems, nil
	}
	return a.strandedVersions(ctx, def)
}

// strandedVersions names each version that releases hold values in and the definition lacks.
func (a *acceptor) strandedVersions(ctx context.Context, def *cozyv1.ApplicationDefinition) (problems field.ErrorList, err error) {
	served := def.Served()
	if served == nil {
		served = def
	} else if !slices.ContainsFunc(definition.Versions(served), func(v cozyv1.Version) bool { return !definition.HasVersion(def, v.Name) }) {
		return nil, nil
	}
	// Read live: a cache could miss a release written a moment ago.
	releases := &metav1.PartialObjectMetadataList{}
	releases.SetGroupVersionKind(helmv2.GroupVersion.WithKind("HelmReleaseList"))
	if err := a.live.List(ctx, releases, client.MatchingLabels{appsv1.KindLabel: def.Spec.Application.Kind}); err != nil {
		return nil, err
	}
	settings, _ := definition.Resolve(served, a.platform)
	counts := map[string]int{}
	for i := range releases.Items {
		if hr := &releases.Items[i]; release.Belongs(hr, def, a.platform.APIGroup()) {
			counts[release.StoredVersion(hr, settings)]++
		}
	}
	for _, version := range slices.Sorted(maps.Keys(counts)) {
		if !definition.HasVersion(def, version) {
			problems = append(problems, field.Forbidden(field.NewPath("spec", "application", "versions"), fmt.Sprintf(
				"version %s cannot be removed: %d application(s) are still stored in it; run chandler migrate %s.%s",
				version, counts[version], def.Spec.Application.Plural, a.platform.APIGroup())))
		}
	}
	return problems, nil
}
