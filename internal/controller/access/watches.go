package access

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
)

// gather is how long an event waits for others, so that the objects of one install cause one write.
const gather = 100 * time.Millisecond

// Setup adds the reconciler of applications in the group. c comes from grant.NewCluster.
func Setup(ctx context.Context, mgr manager.Manager, c cluster.Cluster, group string) error {
	err := c.GetFieldIndexer().IndexField(ctx, &cozyv1.WorkloadMonitor{}, releaseIndex, func(obj client.Object) []string {
		return []string{releaseOfMonitor(obj)}
	})
	if err != nil {
		return err
	}
	err = c.GetFieldIndexer().IndexField(ctx, &rbacv1.RoleBinding{}, usersIndex, func(obj client.Object) []string {
		if bindsUsers(obj) {
			return []string{"true"}
		}
		return nil
	})
	if err != nil {
		return err
	}
	r := &reconciler{client: c.GetClient(), shared: mgr.GetClient(), live: c.GetAPIReader(), group: group}
	b := builder.ControllerManagedBy(mgr).Named("access").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		For(&helmv2.HelmRelease{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: releaseChanged})).
		Watches(&cozyv1.ApplicationDefinition{}, enqueue(r.forDefinition), builder.WithPredicates(predicate.Funcs{UpdateFunc: definitionChanged})).
		WatchesRawSource(source.Kind[client.Object](c.GetCache(), &cozyv1.WorkloadMonitor{}, enqueue(forMonitor), predicate.Funcs{UpdateFunc: monitorChanged})).
		WatchesRawSource(source.Kind[client.Object](c.GetCache(), &rbacv1.Role{}, enqueue(forRole))).
		WatchesRawSource(source.Kind[client.Object](c.GetCache(), &rbacv1.RoleBinding{}, enqueue(r.forBinding)))
	for _, kind := range selectableKinds {
		b.WatchesRawSource(source.Kind[client.Object](c.GetCache(), metadataOf(kind.GroupVersionKind), enqueue(r.forObject(kind))))
	}
	return b.Complete(r)
}

// releaseChanged leaves out Flux's many status updates and users' edits of metadata.
func releaseChanged(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*helmv2.HelmRelease), e.ObjectNew.(*helmv2.HelmRelease)
	return before.UID != after.UID || before.Generation != after.Generation || !maps.Equal(before.Labels, after.Labels) ||
		before.Annotations[release.ObservedAnnotation] != after.Annotations[release.ObservedAnnotation] ||
		before.Status.LastAttemptedRevision != after.Status.LastAttemptedRevision
}

// monitorChanged leaves out updates of the status, of which every change of a pod brings one.
func monitorChanged(e event.UpdateEvent) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(before.GetAnnotations(), after.GetAnnotations()) ||
		!equality.Semantic.DeepEqual(before.GetOwnerReferences(), after.GetOwnerReferences())
}

func definitionChanged(e event.UpdateEvent) bool {
	relevant := func(obj client.Object) []any {
		served := obj.(*cozyv1.ApplicationDefinition).Served()
		if served == nil {
			return nil
		}
		return []any{served.UID, served.Spec.Secrets, served.Spec.Services, served.Spec.Ingresses, served.Spec.Workloads}
	}
	return !equality.Semantic.DeepEqual(relevant(e.ObjectOld), relevant(e.ObjectNew))
}

// mapper returns the releases that an object may matter to.
type mapper func(context.Context, client.Object) ([]client.ObjectKey, error)

func enqueue(releases mapper) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	add := func(ctx context.Context, q queue, objects ...client.Object) {
		for _, obj := range objects {
			keys, err := releases(ctx, obj)
			if err != nil {
				log.FromContext(ctx).Error(err, "Cannot find the applications of an object", "object", client.ObjectKeyFromObject(obj))
			}
			for _, key := range keys {
				q.AddAfter(reconcile.Request{NamespacedName: key}, gather)
			}
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			// At the start every release is reconciled anyway. Only a Role may have outlived its release.
			if _, role := e.Object.(*rbacv1.Role); role || !e.IsInInitialList {
				add(ctx, q, e.Object)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { add(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { add(ctx, q, e.Object) },
	}
}

func sibling(obj client.Object, name string) []client.ObjectKey {
	return []client.ObjectKey{{Namespace: obj.GetNamespace(), Name: name}}
}

func forMonitor(_ context.Context, obj client.Object) ([]client.ObjectKey, error) {
	if name := releaseOfMonitor(obj); name != "" {
		return sibling(obj, name), nil
	}
	return nil, nil
}

func forRole(_ context.Context, obj client.Object) ([]client.ObjectKey, error) {
	if name, ok := strings.CutSuffix(obj.GetName(), roleSuffix); ok {
		return sibling(obj, name), nil
	}
	return nil, nil
}

func (r *reconciler) forBinding(ctx context.Context, obj client.Object) ([]client.ObjectKey, error) {
	if bindsUsers(obj) {
		return r.releases(ctx, nil, client.InNamespace(obj.GetNamespace()))
	}
	return forRole(ctx, obj)
}

func (r *reconciler) forDefinition(ctx context.Context, obj client.Object) ([]client.ObjectKey, error) {
	return r.releases(ctx, nil, client.MatchingLabels{appsv1.KindLabel: obj.(*cozyv1.ApplicationDefinition).Spec.Application.Kind})
}

// forObject goes straight to the application that marked an object. For an object that only a chain of
// owners can tie to one, it takes those in the namespace whose selectors match.
func (r *reconciler) forObject(kind exposable) mapper {
	return func(ctx context.Context, obj client.Object) ([]client.ObjectKey, error) {
		marked := ownership.HelmRelease(obj)
		if marked == "" && len(obj.GetOwnerReferences()) == 0 {
			return nil, nil
		}
		definitions, err := r.definitions(ctx)
		if err != nil {
			return nil, err
		}
		var hr helmv2.HelmRelease
		if marked != "" && r.shared.Get(ctx, sibling(obj, marked)[0], &hr, client.UnsafeDisableDeepCopy) == nil {
			if _, ok := r.application(&hr, definitions); ok && hr.GetReleaseName() == marked {
				return sibling(obj, marked), nil
			}
		}
		return r.releases(ctx, func(hr *helmv2.HelmRelease) bool {
			app, ok := r.application(hr, definitions)
			if !ok {
				return false
			}
			selection, err := newSelection(kind.exposure(&app.definition.Spec), app.subject())
			return err == nil && selection.matches(obj)
		}, client.InNamespace(obj.GetNamespace()))
	}
}

// releases returns the keys of the cached releases that keep accepts. A nil keep accepts all.
func (r *reconciler) releases(ctx context.Context, keep func(*helmv2.HelmRelease) bool, opts ...client.ListOption) (keys []client.ObjectKey, err error) {
	var list helmv2.HelmReleaseList
	err = r.shared.List(ctx, &list, append(slices.Clone(opts), client.UnsafeDisableDeepCopy)...)
	for i := range list.Items {
		if hr := &list.Items[i]; keep == nil || keep(hr) {
			keys = append(keys, client.ObjectKeyFromObject(hr))
		}
	}
	return keys, err
}
