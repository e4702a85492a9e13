package rollout

import (
	"context"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// passInterval spaces the passes over a kind, each of which visits all its releases.
const passInterval = time.Second

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// releaseEvents gathers the events of a kind's releases into one pass for each interval.
func (r *reconciler) releaseEvents() handler.EventHandler {
	enqueue := func(ctx context.Context, q queue, hr client.Object) {
		if def := servedDefinition(ctx, r.client, hr); def != nil {
			q.AddAfter(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(def)}, passInterval)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { enqueue(ctx, q, e.Object) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { enqueue(ctx, q, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			enqueue(ctx, q, e.ObjectNew)
			if e.ObjectOld.GetLabels()[appsv1.KindLabel] != e.ObjectNew.GetLabels()[appsv1.KindLabel] {
				enqueue(ctx, q, e.ObjectOld)
			}
		},
	}
}

// servedDefinition returns the definition that serves a release's kind, for reading only, or nil.
func servedDefinition(ctx context.Context, c client.Reader, hr client.Object) *cozyv1.ApplicationDefinition {
	var defs cozyv1.ApplicationDefinitionList
	// The cache fails only when the process is stopping.
	_ = c.List(ctx, &defs, client.UnsafeDisableDeepCopy)
	for i := range defs.Items {
		if def := &defs.Items[i]; def.Status.Accepted != nil && def.Spec.Application.Kind == hr.GetLabels()[appsv1.KindLabel] {
			return def
		}
	}
	return nil
}
