// Package offer refuses an order that the platform does not offer: in a namespace outside the kind's offeredTo, or one
// that needs an API which the cluster lacks, or another chart. It never refuses an edit for what the application had already.
package offer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/warn"
)

// readTimeout bounds the requests that one verdict takes.
const readTimeout = 10 * time.Second

// Gate judges writes. It caches nothing, so a new label or operator counts at once, and it sends no request for a kind
// that has neither offeredTo nor requires.
type Gate struct{ Cluster *kube.Clients }

// Order returns the refusal of a new application's release, as a status error, or nil.
func (g Gate) Order(ctx context.Context, kind *definition.Kind, name string, hr *helmv2.HelmRelease) error {
	if err := g.checkNamespace(ctx, kind, name, hr.Namespace); err != nil {
		return err
	}
	if kind.Definition.Spec.Preview {
		warn.Client(ctx, definition.PreviewNotice)
	}
	needs, err := needsOf(hr, kind)
	if err != nil {
		warnUnchecked(ctx, fmt.Errorf("definition %q: %w", kind.Definition.Name, err))
	}
	return g.checkNeeds(ctx, kind, name, hr, needs)
}

// Edit returns the refusal of a change that makes an application need more than the cluster has, or nil.
func (g Gate) Edit(ctx context.Context, kind *definition.Kind, name string, before, after *helmv2.HelmRelease) error {
	// A condition that fails is reported at the order. Flux and the controller would hear of it at every write.
	needs, _ := needsOf(after, kind)
	if len(needs) == 0 || release.StoredVersion(before, &kind.Settings) != kind.StorageVersion {
		return nil
	}
	had, _ := needsOf(before, kind)
	// What the old chart met, the new one must meet too.
	had = slices.DeleteFunc(had, func(r cozyv1.Requirement) bool { return r.ChartVersions != "" && chartWithin(before, r.ChartVersions) })
	return g.checkNeeds(ctx, kind, name, after, slices.DeleteFunc(needs, func(r cozyv1.Requirement) bool { return slices.Contains(had, r) }))
}

// checkNamespace refuses in doubt, since nothing else enforces offeredTo.
func (g Gate) checkNamespace(ctx context.Context, kind *definition.Kind, name, namespace string) error {
	selector := definition.OfferedTo(kind.Definition)
	if selector.Empty() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var found corev1.Namespace
	if err := g.Cluster.Client.Get(ctx, client.ObjectKey{Name: namespace}, &found); apierrors.IsNotFound(err) {
		return err
	} else if err != nil {
		return apierrors.NewServiceUnavailable(fmt.Sprintf("cannot tell whether %s is offered in %s: %v", kind.CRD.Spec.Names.Kind, namespace, err))
	}
	if !selector.Matches(labels.Set(found.Labels)) {
		return refusal(kind, name, fmt.Sprintf("%s is not offered in namespace %s; ask your provider for it", kind.CRD.Spec.Names.Kind, namespace))
	}
	return nil
}

// Lacking says what a new release needs and would not get, or nothing.
func (g Gate) Lacking(ctx context.Context, kind *definition.Kind, hr *helmv2.HelmRelease) string {
	needs, _ := needsOf(hr, kind) // a condition that fails is reported at the order
	return g.unmet(ctx, hr, needs)
}

func (g Gate) checkNeeds(ctx context.Context, kind *definition.Kind, name string, hr *helmv2.HelmRelease, needs []cozyv1.Requirement) error {
	if lacking := g.unmet(ctx, hr, needs); lacking != "" {
		return refusal(kind, name, lacking)
	}
	return nil
}

// unmet leaves out what is in doubt, since the install then fails and says why.
func (g Gate) unmet(ctx context.Context, hr *helmv2.HelmRelease, needs []cozyv1.Requirement) string {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var lacking []string
	for _, need := range needs {
		if need.ChartVersions != "" {
			if !chartWithin(hr, need.ChartVersions) {
				lacking = append(lacking, describeChartNeed(hr, need))
			}
			continue
		}
		served, err := g.Cluster.Serves(ctx, schema.ParseGroupResource(need.Resource))
		switch {
		case err != nil:
			warnUnchecked(ctx, err)
		case served:
		case need.Message != "":
			lacking = append(lacking, fmt.Sprintf("%s (the cluster has no %s)", need.Message, need.Resource))
		default:
			lacking = append(lacking, fmt.Sprintf("it needs %s, which the cluster does not have", need.Resource))
		}
	}
	return strings.Join(lacking, "; ")
}

func needsOf(hr *helmv2.HelmRelease, kind *definition.Kind) ([]cozyv1.Requirement, error) {
	if kind.Requires == nil || release.StoredVersion(hr, &kind.Settings) != kind.StorageVersion {
		return nil, nil
	}
	spec, err := release.Values(hr)
	if err != nil {
		return nil, fmt.Errorf("reading the release's values: %w", err)
	}
	return kind.Requires.Needs(spec)
}

func refusal(kind *definition.Kind, name, why string) error {
	return apierrors.NewForbidden(schema.GroupResource{Group: kind.CRD.Spec.Group, Resource: kind.CRD.Spec.Names.Plural}, name, errors.New(why))
}

func warnUnchecked(ctx context.Context, cause error) {
	warn.Client(ctx, fmt.Sprintf("not checked against what the kind requires: %v", cause))
}
