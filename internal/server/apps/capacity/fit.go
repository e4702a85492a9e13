package capacity

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

// applicationsKey is the key of a quota that counts applications.
const applicationsKey corev1.ResourceName = "count/helmreleases.helm.toolkit.fluxcd.io"

// Fit tells whether some writes, all in one namespace, would pass its quotas together. As for a single write, the
// caches are believed if they say so, and the cluster is read if they do not.
func (g *Guard) Fit(ctx context.Context, writes []Write) (billingv1.Fit, error) {
	namespace := writes[0].After.Namespace
	var demands []demand
	var unknown string
	for _, w := range writes {
		d, ok := demandOf(ctx, w)
		if !ok && w.mayAdd() {
			unknown = fmt.Sprintf("there is no telling what %s %q holds", w.Kind.CRD.Spec.Names.Kind, w.Name)
		}
		if !ok {
			d = demand{Write: w}
		}
		demands = append(demands, d)
	}
	quotas := g.cluster.cachedQuotas(namespace)
	fit, err := g.fit(ctx, demands, quotas, nil)
	if err == nil && !*fit.Fits {
		fit, err = g.liveFit(ctx, namespace, demands)
	}
	if err == nil && *fit.Fits && unknown != "" && len(quotas) > 0 {
		fit.Fits, fit.Message = nil, unknown
	}
	return fit, err
}

// mayAdd reports whether a write can change what an application holds. A tenant holds nothing in its parent's namespace.
func (w Write) mayAdd() bool {
	return !w.Kind.MakesTenants && (w.Before == nil || !sameDemand(w.Before, w.After))
}

func (g *Guard) liveFit(ctx context.Context, namespace string, demands []demand) (billingv1.Fit, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	quotas, err := g.cluster.liveQuotas(ctx, namespace)
	held := map[string]usage{}
	for _, d := range demands {
		workloads, readErr := g.cluster.workloads(ctx, namespace, d.After.Name)
		if err = cmp.Or(err, readErr); err != nil {
			return billingv1.Fit{}, err
		}
		held[d.After.Name] = heldBy(workloads)
	}
	return g.fit(ctx, demands, quotas, held)
}

// fit compares the sum of some demands with quotas. Held is what each release's objects hold already, by its name.
func (g *Guard) fit(ctx context.Context, demands []demand, quotas []*corev1.ResourceQuota, held map[string]usage) (billingv1.Fit, error) {
	known, has, added := g.cluster.cachedClasses(), usage{}, usage{}
	counted := map[string]bool{}
	for _, d := range demands {
		if d.after != nil {
			own, more := d.balance(known, held[d.After.Name])
			has.addAll(own)
			added.addAll(more)
			counted[d.After.Name] = true
		}
		if d.Before == nil {
			added.add(applicationsKey, one, 1)
			added.add(corev1.ResourceName("count/"+d.Kind.CRD.Name), one, 1)
		}
	}
	fit := billingv1.Fit{Fits: new(true)}
	if quotas = limiting(quotas, added); len(quotas) == 0 {
		return fit, nil
	}
	ordered, err := g.reservedIn(ctx, demands[0].After.Namespace, g.listCached, known.withoutDefault(), func(r *mirror.Record) bool {
		return !counted[r.Release.Name]
	})
	if err != nil {
		return billingv1.Fit{}, err
	}
	ordered.addAll(has)
	for _, n := range needsOf(quotas, added, ordered) {
		fit.Needs = append(fit.Needs, billingv1.Need{Quota: n.quota, Resource: string(n.key), Adds: n.needs.String(), Left: n.left.String(), Limit: n.limit.String()})
	}
	if short := shortages(quotas, added, ordered); len(short) > 0 {
		fit.Fits, fit.Message = new(false), explain(short, slices.ContainsFunc(demands, func(d demand) bool { return d.Before != nil }))
	}
	return fit, nil
}
