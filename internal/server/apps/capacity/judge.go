package capacity

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

// facts are what a verdict rests on.
type facts struct {
	classes classes
	quotas  []*corev1.ResourceQuota
	list    lister
	// held is what the release's own objects hold already, such as a volume that was kept for it.
	held usage
}

// judge lets a write pass on the word of the caches, which costs no request. They may be stale, and do not know
// what the release holds, so it refuses only after reading the cluster.
func (g *Guard) judge(ctx context.Context, d demand) error {
	cached := facts{classes: g.cluster.cachedClasses(), quotas: g.cluster.cachedQuotas(d.After.Namespace), list: g.listCached}
	if refusal, err := g.verdict(ctx, d, cached); refusal == nil && err == nil {
		return nil
	}
	refusal, err := g.liveVerdict(ctx, d)
	if err != nil {
		warnUnchecked(ctx, err)
	}
	if refusal == nil {
		return nil
	}
	return refusal
}

func (g *Guard) liveVerdict(ctx context.Context, d demand) (*apierrors.StatusError, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	namespace, name := d.After.Namespace, d.After.Name
	if d.Before == nil {
		// If the name is taken, the create fails with a conflict, which is what the client needs to hear.
		_, err := g.releases.Live(ctx, mirror.Scope{Kind: d.Kind.CRD.Spec.Names.Kind, Namespace: namespace, Name: name}, "")
		if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	known, classesErr := g.cluster.liveClasses(ctx)
	quotas, quotasErr := g.cluster.liveQuotas(ctx, namespace)
	workloads, workloadsErr := g.cluster.workloads(ctx, namespace, name)
	if err := cmp.Or(classesErr, quotasErr, workloadsErr); err != nil {
		return nil, err
	}
	return g.verdict(ctx, d, facts{classes: known, quotas: quotas, list: g.releases.Current, held: heldBy(workloads)})
}

// verdict returns the refusal of a write, if there is one. An error means that there is no telling.
func (g *Guard) verdict(ctx context.Context, d demand, f facts) (*apierrors.StatusError, error) {
	crd := d.Kind.CRD.Spec
	has, added := d.balance(f.classes, f.held)
	if errs := f.classes.missing(d.after, added); len(errs) > 0 {
		return apierrors.NewInvalid(schema.GroupKind{Group: crd.Group, Kind: crd.Names.Kind}, d.Name, errs), nil
	}
	quotas := limiting(f.quotas, added)
	if len(quotas) == 0 {
		return nil, nil
	}
	ordered, err := g.reservedByOthers(ctx, d.After, f.list, f.classes.withoutDefault())
	if err != nil {
		return nil, err
	}
	ordered.addAll(has)
	short := shortages(quotas, added, ordered)
	if len(short) == 0 {
		return nil, nil
	}
	resource := schema.GroupResource{Group: crd.Group, Resource: crd.Names.Plural}
	return apierrors.NewForbidden(resource, d.Name, errors.New(explain(short, d.Before != nil))), nil
}

// balance returns what an application has before a write, and what the write adds. What its release holds beyond its
// reserves is in the quota's count, and must not be charged again.
func (d demand) balance(known classes, held usage) (has, added usage) {
	if slices.ContainsFunc(d.before, func(r reserves.Reservation) bool { return !r.Storage.IsZero() && r.StorageClass == "" }) {
		known = known.withoutDefault()
	}
	has = reserved(d.before, known)
	has.addAll(held.beyond(has))
	return has, reserved(d.after, known).beyond(has)
}
