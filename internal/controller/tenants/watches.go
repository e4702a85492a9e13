package tenants

import (
	"context"
	"reflect"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/roles"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// How long an event waits for others. A change of use alone is in no hurry, and each costs a write of the tenant's status.
const (
	promptly = 20 * time.Millisecond
	lazily   = 2 * time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// onChange calls changed with an object, and with its earlier form if it has neither come nor gone.
func onChange(changed func(ctx context.Context, q queue, object, before client.Object)) handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { changed(ctx, q, e.Object, nil) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { changed(ctx, q, e.Object, nil) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { changed(ctx, q, e.ObjectNew, e.ObjectOld) },
	}
}

func enqueue(q queue, namespace client.Object, wait time.Duration) {
	if namespace.GetName() != cozyv1.RootTenant && cozyv1.IsTenant(namespace.GetName(), namespace.GetLabels()) {
		q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey{Name: tenancy.Branch(namespace)}}, wait)
	}
}

// enqueueIn does nothing for a namespace that the cache lacks, since that one's own event is yet to come.
func (r *reconciler) enqueueIn(ctx context.Context, q queue, name string, wait time.Duration) {
	var namespace corev1.Namespace
	if r.namespaces.Get(ctx, client.ObjectKey{Name: name}, &namespace, client.UnsafeDisableDeepCopy) == nil {
		enqueue(q, &namespace, wait)
	}
}

func (r *reconciler) enqueueAll(ctx context.Context, q queue, options ...client.ListOption) {
	var list corev1.NamespaceList
	_ = r.namespaces.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...) // from the cache
	for i := range list.Items {
		enqueue(q, &list.Items[i], promptly)
	}
}

func (r *reconciler) namespaceChanged(_ context.Context, q queue, namespace, _ client.Object) {
	enqueue(q, namespace, promptly)
}

func (r *reconciler) bindingChanged(ctx context.Context, q queue, binding, before client.Object) {
	if before == nil && roles.IsTenantBinding(binding) {
		r.enqueueIn(ctx, q, binding.GetNamespace(), promptly)
	}
}

func (r *reconciler) releaseChanged(ctx context.Context, q queue, object, before client.Object) {
	hr := object.(*helmv2.HelmRelease)
	if before == nil || before.GetGeneration() != hr.Generation {
		r.enqueueIn(ctx, q, hr.Namespace, lazily)
	}
	relevant := func(o client.Object) []any {
		return []any{o.GetUID(), o.GetGeneration(), o.GetAnnotations()[release.SuspensionAnnotation], o.GetAnnotations()[release.TenantAnnotation]}
	}
	if before == nil || !reflect.DeepEqual(relevant(before), relevant(hr)) {
		r.enqueueAll(ctx, q, client.MatchingFields{makerIndex: release.HelmName(hr).String()})
	}
}

func (r *reconciler) quotaChanged(ctx context.Context, q queue, object, before client.Object) {
	wait := promptly
	quota := object.(*corev1.ResourceQuota)
	if old, ok := before.(*corev1.ResourceQuota); ok && isEnforced(old) && isEnforced(quota) && equality.Semantic.DeepEqual(old.Spec, quota.Spec) {
		wait = lazily
	}
	r.enqueueIn(ctx, q, quota.Namespace, wait)
}

func (r *reconciler) workloadChanged(ctx context.Context, q queue, object, before client.Object) {
	if old, ok := before.(*cozyv1.Workload); !ok || !equality.Semantic.DeepEqual(old.Status, object.(*cozyv1.Workload).Status) {
		r.enqueueIn(ctx, q, object.GetNamespace(), lazily)
	}
}

func (r *reconciler) definitionChanged(ctx context.Context, q queue, object, before client.Object) {
	makesTenants := func(o client.Object) bool {
		def, ok := o.(*cozyv1.ApplicationDefinition)
		return ok && definition.MakesTenants(def)
	}
	if makesTenants(object) != makesTenants(before) {
		r.enqueueAll(ctx, q)
	}
}
