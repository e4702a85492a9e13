package tenants

import (
	"context"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/grant"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// Quota moves between namespaces in three steps, and a pass takes only the first that is due:
//
//  1. Every limit that is to fall is lowered.
//  2. Kubernetes copies each limit into its quota's status, from where it is enforced. From then on, what is in use
//     can no longer grow past it, so the shares that are worked out next rest on figures that hold.
//  3. Each namespace records what it holds, and then the limits that are to rise are raised.
//
// Wherever the controller stops, the limits add up to no more than they did before or will after.

// moveShares takes the next step towards b.shares.
func (b *branch) moveShares(ctx context.Context) error {
	var errs error
	for _, t := range b.members {
		if share, has := b.shares[t]; has {
			errs = errors.Join(errs, b.setLimits(ctx, t, b.lowered(t, share)))
		} else if !t.Leaving && !t.SharesQuota() {
			errs = errors.Join(errs, b.dropShare(ctx, t))
		}
	}
	if errs != nil || !b.hasRaises() {
		return errs
	}
	for t, share := range b.shares {
		if err := b.record(ctx, t, share.Held); err != nil {
			return err
		}
	}
	for t, share := range b.shares {
		errs = errors.Join(errs, b.setLimits(ctx, t, share.Hard()))
	}
	return errs
}

// hasRaises reports whether the third step is due.
func (b *branch) hasRaises() bool { return b.isLowered() && !b.isComplete() }

// isLowered reports whether the first two steps are done.
func (b *branch) isLowered() bool {
	for t, share := range b.shares {
		if !b.enforces(t, b.lowered(t, share)) {
			return false
		}
	}
	return true
}

// isComplete reports whether every share is in force.
func (b *branch) isComplete() bool {
	for t, share := range b.shares {
		if !b.enforces(t, share.Hard()) || !isRecorded(t, share.Held) {
			return false
		}
	}
	return true
}

func (b *branch) enforces(t *tenancy.Tenant, limits corev1.ResourceList) bool {
	quota := b.quotas[t.Name()]
	return quota != nil && isEnforced(quota) && equality.Semantic.DeepEqual(quota.Spec.Hard, limits)
}

// isEnforced reports whether Kubernetes has taken up a quota's limits, and has counted their use.
func isEnforced(quota *corev1.ResourceQuota) bool {
	return equality.Semantic.DeepEqual(quota.Spec.Hard, quota.Status.Hard) && len(quota.Status.Used) >= len(quota.Spec.Hard)
}

// lowered returns a tenant's limits with those changes made that allow less. Below a reseller, a namespace starts from nothing.
func (b *branch) lowered(t *tenancy.Tenant, share tenancy.Share) corev1.ResourceList {
	limits, quota := corev1.ResourceList{}, b.quotas[t.Name()]
	if quota != nil {
		maps.Copy(limits, quota.Spec.Hard)
	}
	for key, wanted := range share.Hard() {
		current, limited := limits[key]
		switch {
		case quota == nil && t.Parent.SharesQuota():
			limits[key] = resource.Quantity{}
		case !limited || wanted.Cmp(current) < 0:
			limits[key] = wanted
		}
	}
	return limits
}

// setLimits fails with a conflict if the quota has changed since it was read, its use included.
func (b *branch) setLimits(ctx context.Context, t *tenancy.Tenant, limits corev1.ResourceList) error {
	quota := b.quotas[t.Name()]
	if quota == nil {
		meta := metav1.ObjectMeta{Namespace: t.Name(), Name: tenancy.ShareQuota, Labels: map[string]string{branchLabel: b.name}}
		return grant.Settled(b.client.Create(ctx, &corev1.ResourceQuota{ObjectMeta: meta, Spec: corev1.ResourceQuotaSpec{Hard: limits}}))
	}
	if equality.Semantic.DeepEqual(quota.Spec.Hard, limits) {
		return nil
	}
	next := quota.DeepCopy()
	next.Spec.Hard = limits
	return client.IgnoreNotFound(b.client.Patch(ctx, next, client.MergeFromWithOptions(quota, client.MergeFromWithOptimisticLock{})))
}

func isRecorded(t *tenancy.Tenant, held tenancy.Quota) bool {
	labelled := t.Namespace.Labels[cozyv1.HasShareLabel] == "true"
	return labelled == (held != nil) && (t.Held == nil) == (held == nil) && t.Held.Equal(held)
}

// record notes on a namespace what it holds, or with nil that it has no share.
func (b *branch) record(ctx context.Context, t *tenancy.Tenant, held tenancy.Quota) error {
	if isRecorded(t, held) {
		return nil
	}
	return b.mark(ctx, t, marks{
		Labels:      map[string]*string{cozyv1.HasShareLabel: valueIf(held != nil, "true")},
		Annotations: map[string]*string{tenancy.ShareAnnotation: valueIf(held != nil, tenancy.EncodeShare(held))},
	})
}

// dropShare leaves a tenant that is no longer at or below a reseller with its own quota alone.
func (b *branch) dropShare(ctx context.Context, t *tenancy.Tenant) error {
	// Until the mark has gone, a namespace without a share can start nothing.
	if slices.ContainsFunc(slices.Collect(t.Above()), isMarkedReseller) {
		return nil
	}
	if err := b.record(ctx, t, nil); err != nil || b.quotas[t.Name()] == nil {
		return err
	}
	return client.IgnoreNotFound(b.client.Delete(ctx, b.quotas[t.Name()].DeepCopy()))
}
