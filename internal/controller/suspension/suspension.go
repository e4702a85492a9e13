// Package suspension stops, and starts again, what runs in a namespace that package tenants has marked as suspended.
//
// Its applications are paused first, so that each stops in its own way. Then a quota refuses new pods, and those that
// are left are deleted: an operator's that no pause reaches, and those that belong to no application.
package suspension

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/served"
	"github.com/chandler-io/chandler/internal/release"
)

// How long an application has to stop by itself. A chart that pauses itself needs an upgrade, whose hooks may need pods.
const (
	pauseTime      = 15 * time.Second
	chartPauseTime = 2 * time.Minute
)

type reconciler struct {
	// client has the releases and quotas in its cache, and namespaces those. live has no cache.
	client           client.Client
	namespaces, live client.Reader
	kinds            *served.Kinds
	// began holds, by namespace, when this process first saw its suspension.
	began sync.Map
}

// Setup adds the reconciler to a manager. grants comes from grant.NewCluster.
func Setup(mgr manager.Manager, grants cluster.Cluster, kinds *served.Kinds) error {
	r := &reconciler{client: mgr.GetClient(), namespaces: grants.GetCache(), live: mgr.GetAPIReader(), kinds: kinds}
	return builder.ControllerManagedBy(mgr).Named("suspension").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 4, ReconciliationTimeout: 5 * time.Minute,
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, 10*time.Second),
		}).
		WatchesRawSource(source.Kind[client.Object](grants.GetCache(), &corev1.Namespace{}, &handler.EnqueueRequestForObject{})).
		Watches(&helmv2.HelmRelease{}, handler.EnqueueRequestsFromMapFunc(r.ifConcerned)).
		Watches(&corev1.ResourceQuota{}, handler.EnqueueRequestsFromMapFunc(r.ifConcerned)).
		Complete(r)
}

// ifConcerned returns the namespace of a release or a quota, if either has to do with a suspension.
func (r *reconciler) ifConcerned(ctx context.Context, object client.Object) []reconcile.Request {
	namespace, key := &corev1.Namespace{}, client.ObjectKey{Name: object.GetNamespace()}
	_ = r.namespaces.Get(ctx, key, namespace, client.UnsafeDisableDeepCopy) // if it is new, its own event is yet to come
	if isSuspended(namespace) || object.GetName() == noPodsQuota || release.OperationsOf(object).Suspended {
		return []reconcile.Request{{NamespacedName: key}}
	}
	return nil
}

func isSuspended(namespace *corev1.Namespace) bool {
	return namespace.Labels[cozyv1.SuspendedFromLabel] != ""
}

// Reconcile takes the name of a namespace.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	namespace := &corev1.Namespace{}
	if err := r.namespaces.Get(ctx, req.NamespacedName, namespace); err != nil || namespace.DeletionTimestamp != nil {
		r.began.Delete(req.Name)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if !isSuspended(namespace) {
		r.began.Delete(req.Name)
		// The quota goes first, or the pods that return would be refused.
		if err := r.allowPods(ctx, namespace.Name); err != nil {
			return reconcile.Result{}, err
		}
		if _, err := r.markApplications(ctx, namespace.Name, false); err != nil {
			return afterFailure(err)
		}
		return reconcile.Result{}, r.markStopped(ctx, namespace, false)
	}
	stopping, markErr := r.markApplications(ctx, namespace.Name, true)
	// Applications that keep coming must not put off the rest.
	began, _ := r.began.LoadOrStore(req.Name, time.Now())
	if stopping && time.Since(began.(time.Time)) < chartPauseTime {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	// A release that cannot be written must not keep its pods running.
	stopped, err := r.stopPods(ctx, namespace.Name)
	if err == nil {
		err = r.markStopped(ctx, namespace, stopped)
	}
	switch err = errors.Join(markErr, err); {
	case err != nil:
		return afterFailure(err)
	case stopped:
		return reconcile.Result{RequeueAfter: time.Minute}, nil // pods are not watched
	}
	return reconcile.Result{RequeueAfter: time.Second}, nil
}

func afterFailure(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	}
	return reconcile.Result{}, err
}

// markApplications tells each application whether it is suspended, and reports whether one should get more time to stop.
// Tenants are left out: a paused one would not take the edits of those above.
func (r *reconciler) markApplications(ctx context.Context, namespace string, suspended bool) (stopping bool, errs error) {
	var releases helmv2.HelmReleaseList
	if err := r.client.List(ctx, &releases, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	isTenant := r.kinds.TenantTest(ctx)
	for i := range releases.Items {
		hr := &releases.Items[i]
		operations, unreadable := release.ReadOperations(hr)
		switch {
		case hr.DeletionTimestamp != nil || unreadable != nil:
		case operations.Suspended != (suspended && !isTenant(hr)):
			err := r.markApplication(ctx, hr, !operations.Suspended)
			stopping, errs = stopping || err == nil || apierrors.IsConflict(err), errors.Join(errs, err)
		case operations.Suspended && !operations.Pause.Stopped:
			patience := pauseTime
			if operations.Pause.ByChart {
				patience = chartPauseTime
			}
			stopping = stopping || time.Since(operations.RoundBegan.Time) < patience
		}
	}
	return stopping, errs
}

func (r *reconciler) markApplication(ctx context.Context, hr *helmv2.HelmRelease, suspended bool) error {
	next, err := release.SetSuspended(hr, r.kinds.Of(ctx, hr), suspended)
	if err != nil {
		return err
	}
	patch, err := release.Patch(hr, next)
	if err != nil {
		return err
	}
	target := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: hr.Namespace, Name: hr.Name}}
	return client.IgnoreNotFound(r.client.Patch(ctx, target, client.RawPatch(types.JSONPatchType, patch)))
}

func (r *reconciler) markStopped(ctx context.Context, namespace *corev1.Namespace, stopped bool) error {
	if stopped == (namespace.Labels[cozyv1.StoppedLabel] == "true") {
		return nil
	}
	patch := fmt.Sprintf(`{"metadata":{"labels":{%q:null}}}`, cozyv1.StoppedLabel)
	if stopped {
		patch = fmt.Sprintf(`{"metadata":{"labels":{%q:"true"}}}`, cozyv1.StoppedLabel)
	}
	return client.IgnoreNotFound(r.client.Patch(ctx, namespace, client.RawPatch(types.MergePatchType, []byte(patch))))
}
