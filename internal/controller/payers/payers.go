// Package payers keeps what invoices need of the past: since when each tenant has had its name, a BillingAccount for
// each tenant directly below the root, and the locks of closed months on the price list.
package payers

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/account"
	"github.com/chandler-io/chandler/internal/controller/served"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	// makerIndex finds payers' namespaces by the Helm release that has made them.
	makerIndex = "payerMadeBy"
	// tenantIndex finds the accounts of a namespace's name.
	tenantIndex = "tenant"
	// helmNameIndex finds the root's releases by the name that Helm marks their objects with.
	helmNameIndex = "helmNameInRoot"
)

// reconciler takes the name of a namespace.
type reconciler struct {
	client     client.Client
	namespaces client.Reader
}

// Setup adds the reconcilers to a manager. c comes from grant.NewCluster.
func Setup(ctx context.Context, mgr manager.Manager, c cluster.Cluster) error {
	r := &reconciler{client: mgr.GetClient(), namespaces: c.GetCache()}
	ofAccount := func(_ context.Context, a client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: a.(*chandlerv1.BillingAccount).Spec.Tenant}}}
	}
	inRoot := predicate.NewPredicateFuncs(func(hr client.Object) bool { return hr.GetNamespace() == cozyv1.RootTenant })
	err := builder.ControllerManagedBy(mgr).Named("billing-accounts").
		WatchesRawSource(source.Kind[client.Object](c.GetCache(), &corev1.Namespace{}, &handler.EnqueueRequestForObject{})).
		Watches(&chandlerv1.BillingAccount{}, handler.EnqueueRequestsFromMapFunc(ofAccount)).
		Watches(&helmv2.HelmRelease{}, handler.EnqueueRequestsFromMapFunc(r.madeBy), builder.WithPredicates(inRoot)).
		Watches(&cozyv1.ApplicationDefinition{}, handler.EnqueueRequestsFromMapFunc(r.payersOfKind)).
		Complete(r)
	return errors.Join(err, addIndexes(ctx, mgr, c), setupLocks(mgr))
}

func addIndexes(ctx context.Context, mgr manager.Manager, c cluster.Cluster) error {
	return errors.Join(
		c.GetFieldIndexer().IndexField(ctx, &corev1.Namespace{}, makerIndex, func(namespace client.Object) []string {
			if !account.IsPayer(namespace.(*corev1.Namespace)) {
				return nil
			}
			return []string{helmrecord.Maker(namespace).String()}
		}),
		mgr.GetFieldIndexer().IndexField(ctx, &chandlerv1.BillingAccount{}, tenantIndex, func(a client.Object) []string {
			return []string{a.(*chandlerv1.BillingAccount).Spec.Tenant}
		}),
		mgr.GetFieldIndexer().IndexField(ctx, &helmv2.HelmRelease{}, helmNameIndex, func(hr client.Object) []string {
			if hr.GetNamespace() != cozyv1.RootTenant {
				return nil
			}
			return []string{release.HelmName(hr.(*helmv2.HelmRelease)).String()}
		}),
	)
}

func (r *reconciler) madeBy(ctx context.Context, hr client.Object) []reconcile.Request {
	return r.requests(ctx, client.MatchingFields{makerIndex: release.HelmName(hr.(*helmv2.HelmRelease)).String()})
}

// payersOfKind covers a definition that is accepted after its releases exist, as in an upgrade or a restore.
func (r *reconciler) payersOfKind(ctx context.Context, def client.Object) []reconcile.Request {
	if !definition.MakesTenants(def.(*cozyv1.ApplicationDefinition)) {
		return nil
	}
	return r.requests(ctx, client.HasLabels{cozyv1.TenantLabel(cozyv1.RootTenant)})
}

func (r *reconciler) requests(ctx context.Context, choice client.ListOption) (all []reconcile.Request) {
	var list corev1.NamespaceList
	_ = r.namespaces.List(ctx, &list, choice, client.UnsafeDisableDeepCopy) // the cache fails only when the process is stopping
	for i := range list.Items {
		all = append(all, reconcile.Request{NamespacedName: client.ObjectKey{Name: list.Items[i].Name}})
	}
	return all
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	err := r.sync(ctx, req.Name)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return reconcile.Result{}, nil // a cache is behind, and the event that updates it will lead here again
	}
	return reconcile.Result{}, err
}

func (r *reconciler) sync(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{}
	if err := r.namespaces.Get(ctx, client.ObjectKey{Name: name}, namespace); apierrors.IsNotFound(err) {
		return r.endOthers(ctx, name, nil)
	} else if err != nil {
		return err
	}
	hr, err := r.releaseOf(ctx, namespace)
	if err != nil {
		return err
	}
	if _, stamped := namespace.Annotations[chandlerv1.SinceAnnotation]; !stamped && cozyv1.IsTenant(name, namespace.Labels) {
		return r.stamp(ctx, namespace, hr) // which leads here again
	}
	if !account.IsPayer(namespace) {
		return r.endOthers(ctx, name, nil)
	}
	if err := account.Record(ctx, r.client, namespace, hr); err != nil {
		return err
	}
	return r.endOthers(ctx, name, account.New(namespace))
}

// stamp writes down when a tenant's namespace was created, where a copy of it will keep that. A namespace that was
// lost and has been made again by the same release is the same tenant's, and gets the earlier time. hr may be nil.
func (r *reconciler) stamp(ctx context.Context, namespace *corev1.Namespace, hr *helmv2.HelmRelease) error {
	var list chandlerv1.BillingAccountList
	if err := r.client.List(ctx, &list, client.MatchingFields{tenantIndex: namespace.Name}); err != nil {
		return err
	}
	since := account.Since(namespace)
	for _, earlier := range list.Items {
		if hr != nil && earlier.Spec.ReleaseUID == hr.UID && earlier.Spec.Since.Time.Before(since) {
			since = earlier.Spec.Since.UTC()
		}
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"annotations":{%q:%q}}}`,
		namespace.ResourceVersion, chandlerv1.SinceAnnotation, since.Format(time.RFC3339))
	return r.client.Patch(ctx, namespace, client.RawPatch(types.MergePatchType, patch))
}

// releaseOf returns the tenant's release in the root that has made a namespace, for reading only, or nil.
func (r *reconciler) releaseOf(ctx context.Context, namespace *corev1.Namespace) (*helmv2.HelmRelease, error) {
	var list helmv2.HelmReleaseList
	err := r.client.List(ctx, &list, client.MatchingFields{helmNameIndex: helmrecord.Maker(namespace).String()}, client.UnsafeDisableDeepCopy)
	for i := range list.Items {
		if def := served.Definition(ctx, r.client, &list.Items[i]); def != nil && definition.MakesTenants(def) {
			return &list.Items[i], nil
		}
	}
	return nil, err
}

// endOthers ends the accounts of a name, but for that of its present holder, which may be nil.
func (r *reconciler) endOthers(ctx context.Context, name string, present *chandlerv1.BillingAccount) error {
	var list chandlerv1.BillingAccountList
	if err := r.client.List(ctx, &list, client.MatchingFields{tenantIndex: name}); err != nil {
		return err
	}
	for i := range list.Items {
		other := &list.Items[i]
		if account.CheckFormat(other) != nil || (present != nil && other.Name == present.Name) {
			continue
		}
		var err error
		switch {
		case present != nil && account.Supersedes(present, other):
			err = r.client.Delete(ctx, other)
		case other.Spec.Until == nil:
			other.Spec.Until = new(metav1.Now())
			err = r.client.Update(ctx, other)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
