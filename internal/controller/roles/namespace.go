// Package roles keeps the ClusterRoles that list the application kinds, and binds tenants' groups and
// the installer account in the namespaces that need them.
package roles

import (
	"context"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/grant"
	"github.com/chandler-io/chandler/internal/release"
)

// installerIndex finds the releases that install as the installer account.
const installerIndex = "usesInstaller"

type namespaceReconciler struct {
	client client.Client
	// cached has the releases and the accounts.
	cached client.Reader
}

// SetupNamespaces adds the reconciler of namespaces. c comes from grant.NewCluster.
func SetupNamespaces(ctx context.Context, mgr manager.Manager, c cluster.Cluster) error {
	err := mgr.GetFieldIndexer().IndexField(ctx, &helmv2.HelmRelease{}, installerIndex, func(obj client.Object) []string {
		if usesInstaller(obj) {
			return []string{"true"}
		}
		return nil
	})
	if err != nil {
		return err
	}
	itsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: obj.GetNamespace()}}}
	})
	startsToUse := predicate.NewPredicateFuncs(usesInstaller)
	startsToUse.UpdateFunc = func(e event.UpdateEvent) bool { return usesInstaller(e.ObjectNew) && !usesInstaller(e.ObjectOld) }
	kept := predicate.NewPredicateFuncs(func(obj client.Object) bool {
		return IsTenantBinding(obj) || obj.GetName() == cozyv1.InstallerServiceAccount
	})
	r := &namespaceReconciler{client: c.GetClient(), cached: mgr.GetClient()}
	return builder.ControllerManagedBy(mgr).Named("namespace-roles").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		Watches(&helmv2.HelmRelease{}, itsNamespace, builder.WithPredicates(startsToUse)).
		Watches(&chandlerv1.TenantAccount{}, handler.EnqueueRequestsFromMapFunc(r.reachedBy)).
		WatchesRawSource(source.Kind[client.Object](c.GetCache(), &corev1.Namespace{}, &handler.EnqueueRequestForObject{})).
		WatchesRawSource(source.Kind[client.Object](c.GetCache(), &corev1.ServiceAccount{}, itsNamespace)).
		WatchesRawSource(source.Kind[client.Object](c.GetCache(), &rbacv1.RoleBinding{}, itsNamespace, kept)).
		Complete(r)
}

func usesInstaller(obj client.Object) bool {
	_, application := release.Identify(obj)
	return application && obj.(*helmv2.HelmRelease).Spec.ServiceAccountName == cozyv1.InstallerServiceAccount
}

// Reconcile never removes the installer account: Flux needs it to uninstall, and skips the uninstall without it.
func (r *namespaceReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	var namespace corev1.Namespace
	if err := r.client.Get(ctx, req.NamespacedName, &namespace); err != nil || namespace.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	var users helmv2.HelmReleaseList
	err := r.cached.List(ctx, &users, client.InNamespace(namespace.Name), client.MatchingFields{installerIndex: "true"}, client.Limit(1))
	if err == nil && (len(users.Items) > 0 || cozyv1.IsTenant(namespace.Name, namespace.Labels)) {
		err = r.provisionInstaller(ctx, namespace.Name)
	}
	return reconcile.Result{}, errors.Join(err, r.bindTenant(ctx, &namespace))
}

func (r *namespaceReconciler) provisionInstaller(ctx context.Context, namespace string) error {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: cozyv1.InstallerServiceAccount}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: meta.Name}}
	if err := grant.Binding(ctx, r.client, meta, grant.ClusterRole(grant.InstallerRole), subjects); err != nil {
		return err
	}
	// Flux impersonates the account, so no pod needs its token.
	account := &corev1.ServiceAccount{ObjectMeta: meta, AutomountServiceAccountToken: ptr.To(false)}
	err := r.client.Get(ctx, client.ObjectKeyFromObject(account), &corev1.ServiceAccount{})
	if apierrors.IsNotFound(err) {
		err = grant.Settled(r.client.Create(ctx, account))
	}
	return err
}
