// Package protection keeps the marks on namespaces that hold protected applications, where the server has not: after
// a failure, a restore, or an edit by hand.
package protection

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/protection"
	"github.com/chandler-io/chandler/internal/release"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Setup adds the reconciler to a manager. c comes from grant.NewCluster.
func Setup(ctx context.Context, mgr manager.Manager, c cluster.Cluster) error {
	live, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	namespaces := &protection.Namespaces{Live: live, Cached: func() (all []*corev1.Namespace) {
		var list corev1.NamespaceList
		_ = c.GetCache().List(ctx, &list, client.UnsafeDisableDeepCopy) // the cache fails only when the process is stopping
		for i := range list.Items {
			all = append(all, &list.Items[i])
		}
		return all
	}}
	ofRelease := changes(func(object client.Object) (names []string) {
		if release.IsProtected(object) || protection.IsMarked(object) {
			names = namespaces.MadeBy(release.HelmName(object.(*helmv2.HelmRelease)))
		}
		if release.IsProtected(object) {
			names = append(names, object.GetNamespace())
		}
		return slices.Sorted(slices.Values(names))
	})
	ofNamespace := changes(func(namespace client.Object) []string {
		maker := &helmv2.HelmRelease{}
		_ = mgr.GetCache().Get(ctx, helmrecord.Maker(namespace), maker, client.UnsafeDisableDeepCopy) // most have none
		switch {
		case protection.IsMarked(namespace):
			return append(protection.Parents(namespace), namespace.GetName())
		case release.IsProtected(maker):
			return []string{namespace.GetName()}
		}
		return nil
	})
	return builder.ControllerManagedBy(mgr).Named("protection").
		Watches(&helmv2.HelmRelease{}, ofRelease).
		WatchesRawSource(source.Kind[client.Object](c.GetCache(), &corev1.Namespace{}, ofNamespace)).
		Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, namespaces.Sync(ctx, req.Name)
		}))
}

// changes queues the namespaces that need a mark for an object's sake, whenever that set changes.
func changes(needing func(client.Object) []string) handler.EventHandler {
	add := func(q queue, names []string) {
		for _, name := range names {
			q.Add(reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { add(q, needing(e.Object)) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { add(q, needing(e.Object)) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			if before, after := needing(e.ObjectOld), needing(e.ObjectNew); !slices.Equal(before, after) {
				add(q, append(before, after...))
			}
		},
	}
}
