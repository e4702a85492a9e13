package tenants

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/roles"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/release/cause"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// publish writes each tenant's state onto its release. That of one with a share waits until no quota is on the move.
func (b *branch) publish(ctx context.Context) (errs error) {
	complete := b.isComplete()
	for _, t := range b.members {
		if !t.Exists() || t.Leaving || (t.SharesQuota() && !complete) {
			continue
		}
		// The first state makes a tenant ready, which its people take to mean that they are let in.
		if release.ReadTenantState(t.Release).Generation == 0 && !roles.Bound(ctx, b.namespaces, t.Namespace) {
			continue
		}
		if state := b.stateOf(t).Encode(); state != t.Release.Annotations[release.TenantAnnotation] {
			next := t.Release.DeepCopy()
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, release.TenantAnnotation, state)
			errs = errors.Join(errs, client.IgnoreNotFound(b.client.Patch(ctx, next, client.MergeFrom(t.Release))))
		}
	}
	return errs
}

func (b *branch) stateOf(t *tenancy.Tenant) release.TenantState {
	status := appsv1.TenantStatus{
		Namespace: t.Name(), Used: byName(t.Used), SubTenants: t.CountBelow((*tenancy.Tenant).Exists),
		Suspended: t.SuspendedFrom() != "", SuspendedFrom: t.SuspendedFrom(),
	}
	if t.SharesQuota() {
		delegated := tenancy.Quota{}
		for _, child := range t.Children {
			delegated.AddAll(child.Held)
		}
		status.Used, status.Delegated = byName(t.UsedInAll()), byName(delegated)
	}
	return release.TenantState{UID: t.Release.UID, Generation: t.Release.Generation, TenantStatus: status, Hindrance: b.hindranceOf(t)}
}

func (b *branch) hindranceOf(t *tenancy.Tenant) *release.Verdict {
	isStopped := func(each *tenancy.Tenant) bool { return each.Namespace.Labels[cozyv1.StoppedLabel] == "true" }
	isRunning := func(each *tenancy.Tenant) bool { return !each.Leaving && !isStopped(each) }
	switch suspended := t.SuspendedFrom() != ""; {
	case t.Spec == nil:
		return ptr.To(release.Broken(cause.New(appsv1.ReasonTemplateFailed, "Its values cannot be read as a tenant's. Write its spec again.")))
	case suspended && t.Find(isRunning) != nil:
		return ptr.To(release.Waiting(appsv1.ReasonProgressing, "It is being suspended, and the pods in and below it are being stopped."))
	case !suspended && (isStopped(t) || t.Namespace.Labels[cozyv1.SuspendedFromLabel] != ""):
		return ptr.To(release.Waiting(appsv1.ReasonProgressing, "Its suspension is being lifted."))
	case b.shares[t].Problem.Found():
		return ptr.To(release.Broken(b.shares[t].Problem))
	}
	return nil
}

func byName(amounts tenancy.Quota) map[string]resource.Quantity {
	named := map[string]resource.Quantity{}
	for r, amount := range amounts {
		named[string(r)] = amount
	}
	return named
}
