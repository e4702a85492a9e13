package flux

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// sources does source-controller's job. Artifacts stay in memory, and are fetched again when forgotten.
type sources struct {
	client client.Client
	live   client.Reader
	// indexes and archives are kept by digest.
	indexes, archives *lru.Cache
}

func newSources(c client.Client, live client.Reader) *sources {
	return &sources{client: c, live: live, indexes: lru.New(32), archives: lru.New(128)}
}

// source is a HelmRepository, a HelmChart or an OCIRepository.
type source interface {
	conditioned
	GetArtifact() *meta.Artifact
	GetRequeueAfter() time.Duration
}

func (s *sources) setUp(mgr manager.Manager) error {
	return errors.Join(
		controllerFor(mgr, &sourcev1.HelmRepository{}).Complete(reconcile.AsReconciler(s.client, reconcile.ObjectReconciler[*sourcev1.HelmRepository](repositoryReconciler{s}))),
		controllerFor(mgr, &sourcev1.OCIRepository{}).Complete(reconcile.AsReconciler(s.client, reconcile.ObjectReconciler[*sourcev1.OCIRepository](ociReconciler{s}))),
		controllerFor(mgr, &sourcev1.HelmChart{}).
			Watches(&sourcev1.HelmRepository{}, handler.EnqueueRequestsFromMapFunc(s.chartsOf)).
			Complete(reconcile.AsReconciler(s.client, reconcile.ObjectReconciler[*sourcev1.HelmChart](chartReconciler{s}))),
	)
}

func (s *sources) chartsOf(ctx context.Context, repository client.Object) []reconcile.Request {
	var charts sourcev1.HelmChartList
	_ = s.client.List(ctx, &charts, client.InNamespace(repository.GetNamespace())) // each is retried at its interval anyway
	var requests []reconcile.Request
	for _, chart := range charts.Items {
		if chart.Spec.SourceRef.Name == repository.GetName() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&chart)})
		}
	}
	return requests
}

// sourceStatus points at the status fields that the three kinds have in common.
type sourceStatus struct {
	artifact           **meta.Artifact
	observedGeneration *int64
	request            *meta.ReconcileRequestStatus
}

// writeStatus writes the outcome of a fetch. A failed fetch leaves the last artifact in use.
func (s *sources) writeStatus(ctx context.Context, object source, status sourceStatus, fetched meta.Artifact, failure error) (reconcile.Result, error) {
	patch := client.MergeFrom(object.DeepCopyObject().(client.Object))
	status.request.SetLastHandledReconcileRequest(requestOf(object))
	if failure != nil {
		mark(object, meta.ReadyCondition, metav1.ConditionFalse, meta.FailedReason, failure.Error())
	} else {
		if last := *status.artifact; last == nil || last.Digest != fetched.Digest || last.URL != fetched.URL || last.Revision != fetched.Revision {
			fetched.LastUpdateTime = metav1.Now()
			*status.artifact = &fetched
		}
		*status.observedGeneration = object.GetGeneration()
		mark(object, meta.ReadyCondition, metav1.ConditionTrue, meta.SucceededReason, fmt.Sprintf("stored artifact: revision '%s'", fetched.Revision))
	}
	if err := errors.Join(failure, client.IgnoreNotFound(s.client.Status().Patch(ctx, object, patch))); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: object.GetRequeueAfter()}, nil
}

// usable returns nil when a source has an artifact for its present spec.
func usable(kind string, object source, observedGeneration int64) error {
	if object.GetArtifact() != nil && observedGeneration == object.GetGeneration() {
		return nil
	}
	why := "latest generation of object has not been reconciled"
	if ready := apimeta.FindStatusCondition(object.GetConditions(), meta.ReadyCondition); ready != nil && ready.Status == metav1.ConditionFalse {
		why = ready.Message
	}
	return fmt.Errorf("%s '%s' is not ready: %s", kind, client.ObjectKeyFromObject(object), why)
}

type repositoryReconciler struct{ *sources }

func (r repositoryReconciler) Reconcile(ctx context.Context, repository *sourcev1.HelmRepository) (reconcile.Result, error) {
	if repository.Spec.Suspend || repository.Spec.Type == sourcev1.HelmRepositoryTypeOCI {
		return reconcile.Result{}, nil
	}
	_, digest, err := r.fetchIndex(ctx, repository)
	status := &repository.Status
	return r.writeStatus(ctx, repository, sourceStatus{&status.Artifact, &status.ObservedGeneration, &status.ReconcileRequestStatus},
		meta.Artifact{Revision: digest, Digest: digest, URL: repository.Spec.URL}, err)
}

type chartReconciler struct{ *sources }

func (r chartReconciler) Reconcile(ctx context.Context, chart *sourcev1.HelmChart) (reconcile.Result, error) {
	if chart.Spec.Suspend {
		return reconcile.Result{}, nil
	}
	archive, err := r.fromHelmChart(ctx, chart)
	status := &chart.Status
	return r.writeStatus(ctx, chart, sourceStatus{&status.Artifact, &status.ObservedGeneration, &status.ReconcileRequestStatus},
		meta.Artifact{Revision: archive.version, Digest: digestOf(archive.content), URL: archive.url}, err)
}

type ociReconciler struct{ *sources }

func (r ociReconciler) Reconcile(ctx context.Context, repository *sourcev1.OCIRepository) (reconcile.Result, error) {
	if repository.Spec.Suspend {
		return reconcile.Result{}, nil
	}
	archive, err := r.pullReference(ctx, repository)
	status := &repository.Status
	return r.writeStatus(ctx, repository, sourceStatus{&status.Artifact, &status.ObservedGeneration, &status.ReconcileRequestStatus},
		meta.Artifact{Revision: archive.version + "@" + archive.ociDigest, Digest: digestOf(archive.content), URL: archive.url}, err)
}
