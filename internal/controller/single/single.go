// Package single helps reconcilers that do all their work for one fixed request, whatever has changed.
package single

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

var request = reconcile.Request{NamespacedName: types.NamespacedName{Name: "all"}}

// Enqueue turns any watch event into the reconciler's one request.
var Enqueue = handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
	return []reconcile.Request{request}
})

// AtStart makes the request once, whether or not any object exists.
var AtStart = source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	queue.Add(request)
	return nil
})

// Backoff retries soon and never waits long: these objects decide whether the API answers at all.
func Backoff() controller.Options {
	return controller.Options{
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, 5*time.Second),
	}
}
