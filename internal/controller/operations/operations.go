// Package operations carries out what the server has recorded on a release: a pause, a resume or a restart. Each pass
// works from the release and its live objects alone, so it does not matter when the controller last stopped.
package operations

import (
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/release/cause"
)

const workers = 4

type reconciler struct {
	// cached has the releases and definitions. live has no cache.
	cached   client.Reader
	live     client.Client
	events   events.Recorder
	platform definition.Platform
}

// Setup adds the reconciler to a manager.
func Setup(mgr manager.Manager, platform definition.Platform) error {
	live, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	busy := predicate.NewPredicateFuncs(func(hr client.Object) bool {
		o := release.OperationsOf(hr)
		return o.Pause != nil || o.Restart != nil
	})
	return builder.ControllerManagedBy(mgr).Named("operations").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers, ReconciliationTimeout: time.Minute,
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](100*time.Millisecond, 30*time.Second),
		}).
		For(&helmv2.HelmRelease{}, builder.WithPredicates(busy)).
		Complete(&reconciler{cached: mgr.GetClient(), live: live, events: events.NewRecorder(mgr), platform: platform})
}

// pass is one look at one release. Its steps change next and operations, which are then written together.
type pass struct {
	*reconciler
	// hr is the cache's, and read-only.
	hr, next   *helmv2.HelmRelease
	operations release.Operations
}

// Reconcile takes the key of a HelmRelease.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	hr := &helmv2.HelmRelease{}
	if err := r.cached.Get(ctx, req.NamespacedName, hr, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p := &pass{reconciler: r, hr: hr, next: hr.DeepCopy(), operations: release.OperationsOf(hr)}
	var err error
	switch {
	case hr.DeletionTimestamp != nil:
		return p.helpUninstall(ctx)
	case p.operations.Pause != nil && p.operations.IsPaused():
		err = p.pause(ctx)
	case p.operations.Pause != nil:
		err = p.resume(ctx)
	case p.operations.Restart != nil:
		err = p.restart(ctx)
	default:
		return reconcile.Result{}, nil
	}
	if !apierrors.IsConflict(err) {
		p.noteTrouble(err)
	}
	if saveErr := p.save(ctx); err == nil {
		err = saveErr
	}
	if err != nil && !apierrors.IsConflict(err) {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: p.interval()}, nil
}

// noteTrouble keeps the first failure until a pass succeeds. Each change of it is a write, which brings the next pass.
func (p *pass) noteTrouble(err error) {
	switch {
	case err == nil || (p.operations.Pause == nil && p.operations.Restart == nil):
		p.operations.Trouble = ""
	case p.operations.Trouble == "":
		p.operations.Trouble = cause.Quote(err.Error())
	}
}

// interval is how soon to look again. Pods are not watched, so it is short only while a request is young.
func (p *pass) interval() time.Duration {
	if pause := p.operations.Pause; pause != nil && pause.Stopped {
		return 5 * time.Minute
	}
	return min(max(p.age()/30, 500*time.Millisecond), 30*time.Second)
}

// age is the time since the request.
func (p *pass) age() time.Duration { return time.Since(p.operations.RoundBegan.Time) }

// save writes what has changed, unless the release has changed since it was read.
func (p *pass) save(ctx context.Context) error {
	p.operations.Store(p.next)
	patch, err := release.Patch(p.hr, p.next)
	if err != nil || patch == nil {
		return err
	}
	target := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: p.hr.Namespace, Name: p.hr.Name}}
	return client.IgnoreNotFound(p.live.Patch(ctx, target, client.RawPatch(types.JSONPatchType, patch)))
}
