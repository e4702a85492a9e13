// Package job has what backups and restores share: they run beside their reconciler, take turns, and fail with a reason.
package job

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const (
	// retryDelay spaces out the runs of a job that cannot even record its failure.
	retryDelay = 2 * time.Second
	// windUpTimeout is within the time that a pod has to stop.
	windUpTimeout = 20 * time.Second
)

// The causes with which a job's context ends.
var (
	// ErrDeleted is also the failure of an object that was deleted before it had a job.
	ErrDeleted = Fail(chandlerv1.ReasonInterrupted, "it was deleted")
	// ErrStopped is also the failure of a job that the last process left unfinished.
	ErrStopped = Fail(chandlerv1.ReasonInterrupted, "the backup controller stopped, or lost its connection to the cluster")
)

// Runner runs at most one job for each object, and has the object reconciled when its job ends.
type Runner struct {
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]
	all   sync.WaitGroup

	mu      sync.Mutex
	stopped bool
	running map[client.ObjectKey]running
}

type running struct {
	object client.Object
	cancel context.CancelCauseFunc
}

// NewRunner returns a runner whose jobs end with the manager. Its controller has to watch Source.
func NewRunner(mgr manager.Manager) (*Runner, error) {
	r := &Runner{running: map[client.ObjectKey]running{}}
	return r, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		<-ctx.Done()
		r.mu.Lock()
		r.stopped = true
		for _, job := range r.running {
			job.cancel(ErrStopped)
		}
		r.mu.Unlock()
		r.all.Wait()
		return nil
	}))
}

// Source tells of jobs that have ended.
func (r *Runner) Source() source.Source {
	return source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.queue = queue
		return nil
	})
}

// Busy reports whether a job runs under a name. It ends the job if its object is no longer current, which is nil if the
// name has none.
func (r *Runner) Busy(key client.ObjectKey, current client.Object) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	job, busy := r.running[key]
	if !busy {
		return false
	}
	if current == nil || current.GetUID() != job.object.GetUID() || current.GetDeletionTimestamp() != nil {
		job.cancel(ErrDeleted)
	}
	return true
}

// Go starts a job, which Busy must have denied. work returns an error only if the object's status does not tell of it.
func (r *Runner) Go(ctx context.Context, obj client.Object, work func(context.Context) error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stopped {
		return
	}
	key := client.ObjectKeyFromObject(obj)
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	r.running[key] = running{object: obj.DeepCopyObject().(client.Object), cancel: cancel}
	r.all.Go(func() {
		defer cancel(nil)
		var delay time.Duration
		if err := work(ctx); client.IgnoreNotFound(err) != nil {
			log.FromContext(ctx).Error(err, "Cannot record the outcome")
			delay = retryDelay
		}
		r.mu.Lock()
		delete(r.running, key)
		r.mu.Unlock()
		r.queue.AddAfter(reconcile.Request{NamespacedName: key}, delay)
	})
}

// WindUp returns a context in which a job can clean up and write its status, even if its own has ended.
func WindUp(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), windUpTimeout)
}

// Cause returns why ctx has ended in place of the error that followed from that.
func Cause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// ControllerOptions has a controller try again at least twice a minute, so that it soon notices a store that is back.
func ControllerOptions() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: 4,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 30*time.Second),
	}
}
