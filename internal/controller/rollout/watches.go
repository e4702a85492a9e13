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
	"github.com/chandler-io/chandler/internal/controller/served"
)

// passInterval spaces the passes over a kind, each of which visits all its releases.
const passInterval = time.Second

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// releaseEvents gathers the events of a kind's releases into one pass for each interval.
func (r *reconciler) releaseEvents() handler.EventHandler {
	enqueue := func(ctx context.Context, q queue, hr client.Object) {
		if def := served.Definition(ctx, r.client, hr); def != nil {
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
