// Package backups does the two things for backups that the backup controller must not, or may not be there to do. It
// writes the time of each application's newest one on its HelmRelease, and lets a deleted namespace go.
package backups

import (
	"context"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
)

// byApplication indexes both releases and backups by the UID of their application.
const byApplication = "application-uid"

// Setup adds both reconcilers.
func Setup(ctx context.Context, mgr ctrl.Manager) error {
	r := &lastBackup{client: mgr.GetClient()}
	// A release without the annotation changes only through its backups.
	annotated := predicate.NewPredicateFuncs(func(hr client.Object) bool { return hr.GetAnnotations()[release.LastBackupAnnotation] != "" })
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &helmv2.HelmRelease{}, byApplication, func(hr client.Object) []string {
			return []string{string(release.UID(hr.GetUID()))}
		}),
		mgr.GetFieldIndexer().IndexField(ctx, &chandlerv1.ApplicationBackup{}, byApplication, applicationOf),
		ctrl.NewControllerManagedBy(mgr).Named("last-backup").For(&helmv2.HelmRelease{}, builder.WithPredicates(annotated)).
			Watches(&chandlerv1.ApplicationBackup{}, handler.EnqueueRequestsFromMapFunc(r.releaseOf)).Complete(r),
		setupLeaving(mgr),
	)
}

// Trim drops what no reconciler reads. A cached backup may therefore be patched, never updated.
func Trim(obj any) (any, error) {
	if backup, ok := obj.(*chandlerv1.ApplicationBackup); ok {
		backup.ManagedFields, backup.Annotations = nil, nil
		if backup.Status.Application != nil {
			backup.Status.Application.Spec = nil
		}
	}
	return obj, nil
}

func applicationOf(obj client.Object) []string {
	if app := obj.(*chandlerv1.ApplicationBackup).Status.Application; app != nil {
		return []string{string(app.UID)}
	}
	return nil
}

type lastBackup struct{ client client.Client }

func (r *lastBackup) releaseOf(ctx context.Context, backup client.Object) (requests []ctrl.Request) {
	for _, uid := range applicationOf(backup) {
		var releases helmv2.HelmReleaseList
		_ = r.client.List(ctx, &releases, client.InNamespace(backup.GetNamespace()), client.MatchingFields{byApplication: uid}) // from the cache
		for _, hr := range releases.Items {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&hr)})
		}
	}
	return requests
}

func (r *lastBackup) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	hr := &helmv2.HelmRelease{}
	if err := r.client.Get(ctx, req.NamespacedName, hr); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var backups chandlerv1.ApplicationBackupList
	if err := r.client.List(ctx, &backups, client.InNamespace(hr.Namespace), client.MatchingFields{byApplication: string(release.UID(hr.UID))}); err != nil {
		return ctrl.Result{}, err
	}
	var newest *metav1.Time
	for _, backup := range backups.Items {
		good := backup.Status.Phase == chandlerv1.BackupCompleted && backup.DeletionTimestamp == nil
		if good && (newest == nil || newest.Before(backup.Status.StartedAt)) {
			newest = backup.Status.StartedAt
		}
	}
	if newest.Equal(release.LastBackup(hr)) {
		return ctrl.Result{}, nil
	}
	patch := client.MergeFromWithOptions(hr.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if newest == nil {
		delete(hr.Annotations, release.LastBackupAnnotation)
	} else {
		metav1.SetMetaDataAnnotation(&hr.ObjectMeta, release.LastBackupAnnotation, release.EncodeLastBackup(newest.Time))
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.client.Patch(ctx, hr, patch))
}
