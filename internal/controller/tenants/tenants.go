// Package tenants keeps what a tenant's spec asks for beyond its chart: the shares of a reseller's quota, the marks of a
// suspension, and the tenant's status. It works on one branch of the tree at a time, and keeps nothing between passes.
package tenants

import (
	"context"
	"errors"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/served"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
)

// makerIndex finds namespaces by the Helm release that has made them.
const makerIndex = "maker"

type reconciler struct {
	// client has the releases, quotas and Workloads in its cache, and namespaces those and the RoleBindings. live has no cache.
	client           client.Client
	namespaces, live client.Reader
	kinds            *served.Kinds
}

// Setup adds the reconciler to a manager. grants comes from grant.NewCluster.
func Setup(ctx context.Context, mgr manager.Manager, grants cluster.Cluster, kinds *served.Kinds) error {
	err := grants.GetFieldIndexer().IndexField(ctx, &corev1.Namespace{}, makerIndex, func(namespace client.Object) []string {
		return []string{helmrecord.Maker(namespace).String()}
	})
	if err != nil {
		return err
	}
	r := &reconciler{client: mgr.GetClient(), namespaces: grants.GetCache(), live: mgr.GetAPIReader(), kinds: kinds}
	return builder.ControllerManagedBy(mgr).Named("tenants").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 4, ReconciliationTimeout: 5 * time.Minute,
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, 10*time.Second),
		}).
		WatchesRawSource(source.Kind[client.Object](grants.GetCache(), &corev1.Namespace{}, onChange(r.namespaceChanged))).
		WatchesRawSource(source.Kind[client.Object](grants.GetCache(), &rbacv1.RoleBinding{}, onChange(r.bindingChanged))).
		Watches(&helmv2.HelmRelease{}, onChange(r.releaseChanged)).
		Watches(&corev1.ResourceQuota{}, onChange(r.quotaChanged)).
		Watches(&cozyv1.Workload{}, onChange(r.workloadChanged)).
		Watches(&cozyv1.ApplicationDefinition{}, onChange(r.definitionChanged)).
		Complete(r)
}

// Reconcile takes the name of a branch's topmost namespace.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	b, err := r.read(ctx, req.Name, false)
	if err != nil {
		return reconcile.Result{}, err
	}
	if b.hasRaises() {
		// A cache that lacks the last raise would let the same quota be given twice.
		if b, err = r.read(ctx, req.Name, true); err != nil {
			return reconcile.Result{}, err
		}
	}
	err = errors.Join(b.markNamespaces(ctx), b.moveShares(ctx), b.publish(ctx))
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: promptly}, nil
	}
	return reconcile.Result{}, err
}
