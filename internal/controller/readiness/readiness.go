// Package readiness judges whether each application is ready, and if not, why. It writes that onto the HelmRelease,
// from which the server shows it.
//
// Flux applies, and this package waits. For an order:
//
//	Flux     installs the chart without waiting, and reports that for the release's generation.
//	here     Helm's record gives the revision's objects (inventory.go), and watches give their state (package objects).
//	here     When all look ready, each is read from kube-apiserver, since a watch may still show it as it was before.
//	         Only then is the release ready on that revision.
//
// From then on the watches alone decide, so a sound application costs no request. When something stays wrong for a few
// seconds, its pods, claims and Events are read to find the cause (investigate.go), and again from time to time.
// verdict.go has the rules, and damping.go bounds the writes.
package readiness

import (
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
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

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	workers = 8
	// gather is how long an event waits for others, so that the objects of one change cause one judgement.
	gather = 100 * time.Millisecond
	// helmNameIndex finds HelmReleases by the name that Helm marks their objects with.
	helmNameIndex = "helmName"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Setup adds the reconciler to a manager. monitors is the cluster that access.Setup was given.
func Setup(ctx context.Context, mgr manager.Manager, monitors cluster.Cluster, platform definition.Platform) error {
	live, err := client.NewWithWatch(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	err = mgr.GetFieldIndexer().IndexField(ctx, &helmv2.HelmRelease{}, helmNameIndex, func(hr client.Object) []string {
		return []string{release.HelmName(hr.(*helmv2.HelmRelease)).String()}
	})
	if err != nil {
		return err
	}
	r := &reconciler{cached: mgr.GetClient(), monitors: monitors.GetClient(), live: live, events: events.NewRecorder(mgr), platform: platform}
	objectChanges := source.Func(func(_ context.Context, q queue) error {
		r.objects = objects.NewTracker(ctx, live, func(name types.NamespacedName) {
			r.enqueue(ctx, q, client.MatchingFields{helmNameIndex: name.String()})
		})
		return nil
	})
	return builder.ControllerManagedBy(mgr).Named("readiness").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers, ReconciliationTimeout: time.Minute,
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, 10*time.Second),
		}).
		For(&helmv2.HelmRelease{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: releaseChanged})).
		Watches(&cozyv1.ApplicationDefinition{}, r.definitionEvents()).
		WatchesRawSource(source.Kind[client.Object](monitors.GetCache(), &cozyv1.WorkloadMonitor{}, monitorEvents())).
		WatchesRawSource(objectChanges).
		Complete(r)
}

// releaseChanged leaves out edits of metadata, and the passes that Flux makes at each interval.
func releaseChanged(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*helmv2.HelmRelease), e.ObjectNew.(*helmv2.HelmRelease)
	return before.UID != after.UID || before.Generation != after.Generation ||
		before.Status.ObservedGeneration != after.Status.ObservedGeneration || untouched(before) != untouched(after) ||
		before.Annotations[release.HealthAnnotation] != after.Annotations[release.HealthAnnotation] ||
		before.Annotations[release.OperationsAnnotation] != after.Annotations[release.OperationsAnnotation] ||
		before.Annotations[release.TenantAnnotation] != after.Annotations[release.TenantAnnotation] ||
		release.RevisionID(before) != release.RevisionID(after) || release.FluxVerdict(before) != release.FluxVerdict(after)
}

// definitionEvents judges a kind's releases again when it comes to be served, or asks for other monitors or waiting.
func (r *reconciler) definitionEvents() handler.EventHandler {
	relevant := func(o client.Object) []any {
		if served := o.(*cozyv1.ApplicationDefinition).Served(); served != nil {
			return []any{served.UID, len(served.Spec.Workloads), served.Annotations[cozyv1.DisableWaitAnnotation]}
		}
		return nil
	}
	return handler.Funcs{UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
		if !equality.Semantic.DeepEqual(relevant(e.ObjectOld), relevant(e.ObjectNew)) {
			r.enqueue(ctx, q, client.MatchingLabels{appsv1.KindLabel: e.ObjectNew.(*cozyv1.ApplicationDefinition).Spec.Application.Kind})
		}
	}}
}

// monitorEvents leaves out the changes of a count that do not change a monitor's verdict.
func monitorEvents() handler.EventHandler {
	add := func(q queue, monitor client.Object) {
		if name := usage.ReleaseOfMonitor(monitor); name != "" {
			q.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: monitor.GetNamespace(), Name: name}}, gather)
		}
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) {
			if !e.IsInInitialList { // at the start every release is judged anyway
				add(q, e.Object)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q queue) { add(q, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) {
			before, after := e.ObjectOld.(*cozyv1.WorkloadMonitor), e.ObjectNew.(*cozyv1.WorkloadMonitor)
			if before.Status.Operational != after.Status.Operational || before.Status.ObservedGeneration != after.Status.ObservedGeneration ||
				usage.ReleaseOfMonitor(before) != usage.ReleaseOfMonitor(after) {
				add(q, before)
				add(q, after)
			}
		},
	}
}

func (r *reconciler) enqueue(ctx context.Context, q queue, which client.ListOption) {
	var releases helmv2.HelmReleaseList
	// The cache fails only when the process is stopping.
	_ = r.cached.List(ctx, &releases, which, client.UnsafeDisableDeepCopy)
	for i := range releases.Items {
		q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&releases.Items[i])}, gather)
	}
}
