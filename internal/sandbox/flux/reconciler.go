package flux

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const sourceIndex = "source"

// releaseReconciler does helm-controller's job.
type releaseReconciler struct {
	client  client.Client
	live    client.Reader
	config  *rest.Config
	sources *sources
	events  record.EventRecorder
}

func (r *releaseReconciler) setUp(ctx context.Context, mgr manager.Manager) error {
	err := mgr.GetFieldIndexer().IndexField(ctx, &helmv2.HelmRelease{}, sourceIndex, func(object client.Object) []string {
		_, key := sourceOf(object.(*helmv2.HelmRelease))
		return []string{key.String()}
	})
	if err != nil {
		return err
	}
	newArtifact := builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !equality.Semantic.DeepEqual(e.ObjectOld.(source).GetArtifact(), e.ObjectNew.(source).GetArtifact())
	}})
	b := controllerFor(mgr, &helmv2.HelmRelease{})
	for _, kind := range []client.Object{&sourcev1.HelmRepository{}, &sourcev1.HelmChart{}, &sourcev1.OCIRepository{}} {
		b = b.Watches(kind, handler.EnqueueRequestsFromMapFunc(r.releasesOf), newArtifact)
	}
	return b.Complete(r)
}

func (r *releaseReconciler) releasesOf(ctx context.Context, source client.Object) []reconcile.Request {
	var releases helmv2.HelmReleaseList
	_ = r.client.List(ctx, &releases, client.MatchingFields{sourceIndex: client.ObjectKeyFromObject(source).String()}) // each has its interval
	var requests []reconcile.Request
	for _, hr := range releases.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&hr)})
	}
	return requests
}

// attempt is one pass over one HelmRelease.
type attempt struct {
	*releaseReconciler
	hr *helmv2.HelmRelease
	// saved is the status as it was last read or written.
	saved *helmv2.HelmReleaseStatus
}

// Reconcile brings one release in line with its HelmRelease.
func (r *releaseReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	// The cache may lack the status that the last pass wrote, which would repeat that pass's action.
	hr := &helmv2.HelmRelease{}
	if err := r.live.Get(ctx, request.NamespacedName, hr); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	a := &attempt{releaseReconciler: r, hr: hr, saved: hr.Status.DeepCopy()}
	if !hr.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, a.finalize(ctx)
	}
	if err := a.editFinalizer(ctx, controllerutil.AddFinalizer); err != nil {
		return reconcile.Result{}, err
	}
	hr.Status.SetLastHandledReconcileRequest(requestOf(hr))
	if hr.Spec.Suspend {
		hr.Status.ObservedGeneration = hr.Generation
		return reconcile.Result{}, a.save(ctx)
	}
	result, err := a.run(ctx)
	if err := errors.Join(err, a.save(ctx)); err != nil {
		return reconcile.Result{}, err
	}
	return result, nil
}

func (a *attempt) run(ctx context.Context) (reconcile.Result, error) {
	if a.hr.Spec.KubeConfig != nil {
		const message = "the sandbox's stand-in for Flux does not support kubeConfig; use --flux-bin"
		mark(a.hr, meta.ReadyCondition, metav1.ConditionFalse, "Unsupported", message)
		return a.stall("Unsupported", message), nil
	}
	in, blocked := a.inputs(ctx, a.hr)
	if blocked != nil {
		unmark(a.hr, meta.StalledCondition)
		mark(a.hr, meta.ReconcilingCondition, metav1.ConditionTrue, meta.ProgressingReason, "Fulfilling prerequisites")
		mark(a.hr, meta.ReadyCondition, metav1.ConditionFalse, blocked.reason, blocked.err.Error())
		return reconcile.Result{RequeueAfter: waitInterval}, nil
	}
	// Like Flux, remove a release that is to change its name, its place or its chart.
	if latest := a.hr.Status.History.Latest(); latest != nil {
		otherChart := latest.ChartName != in.chart.Name() &&
			a.hr.GetUpgrade().GetChartNameChangeStrategy() == helmv2.ChartNameChangeStrategyReinstall
		if otherChart || a.installedTarget() != wantedTarget(a.hr) {
			if err := a.uninstall(ctx); err != nil {
				return reconcile.Result{}, err
			}
		}
	}
	return a.release(ctx, in)
}

func (a *attempt) installedTarget() target {
	latest := a.hr.Status.History.Latest()
	if latest == nil {
		return wantedTarget(a.hr)
	}
	return target{latest.Name, latest.Namespace, a.hr.Status.StorageNamespace}
}

func (a *attempt) uninstall(ctx context.Context) error {
	h, err := newHelm(a.config, a.hr, a.installedTarget())
	if err == nil {
		err = h.uninstall()
	}
	log.FromContext(ctx).Info("ran uninstall", "failure", err)
	if err != nil {
		a.conclude(metav1.ConditionFalse, helmv2.UninstallFailedReason, fmt.Sprintf("Helm uninstall failed for release %s: %v", a.hr.GetReleaseName(), err))
		return err
	}
	a.hr.Status.ClearHistory()
	a.hr.Status.ClearFailures()
	return nil
}

// finalize uninstalls the release and lets the HelmRelease go. As in Flux, the release is left behind
// if the HelmRelease is suspended or its ServiceAccount is gone.
func (a *attempt) finalize(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(a.hr, helmv2.HelmReleaseFinalizer) {
		return nil
	}
	uninstall := !a.hr.Spec.Suspend && a.hr.Status.StorageNamespace != "" && a.hr.Status.History.Len() > 0
	if account := a.hr.Spec.ServiceAccountName; uninstall && account != "" {
		err := a.live.Get(ctx, client.ObjectKey{Namespace: a.hr.Namespace, Name: account}, &corev1.ServiceAccount{})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		uninstall = !apierrors.IsNotFound(err)
	}
	if uninstall {
		if err := a.uninstall(ctx); err != nil {
			return errors.Join(err, a.save(ctx))
		}
		// Others may have written while Helm waited.
		if err := a.live.Get(ctx, client.ObjectKeyFromObject(a.hr), a.hr); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return client.IgnoreNotFound(a.editFinalizer(ctx, controllerutil.RemoveFinalizer))
}

func (a *attempt) editFinalizer(ctx context.Context, edit func(client.Object, string) bool) error {
	patch := client.MergeFromWithOptions(a.hr.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !edit(a.hr, helmv2.HelmReleaseFinalizer) {
		return nil
	}
	return a.client.Patch(ctx, a.hr, patch)
}

// save writes the status if it has changed. The attempt keeps the spec and generation that it began with.
func (a *attempt) save(ctx context.Context) error {
	if equality.Semantic.DeepEqual(a.saved, &a.hr.Status) {
		return nil
	}
	before := a.hr.DeepCopy()
	before.Status = *a.saved
	if err := a.client.Status().Patch(ctx, a.hr.DeepCopy(), client.MergeFrom(before)); err != nil {
		return client.IgnoreNotFound(err)
	}
	a.saved = a.hr.Status.DeepCopy()
	return nil
}
