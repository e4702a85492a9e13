package backups

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// cleanUpGrace is how long a deleted namespace waits for the remains of an unfinished backup to be removed.
const cleanUpGrace = 5 * time.Minute

// leaving takes the finalizer off the backups of a deleted namespace. Their files stay, so there is nothing to wait
// for, and the namespace goes even if backups have been switched off or the store is down.
type leaving struct {
	client client.Client
	live   client.Reader
}

func setupLeaving(mgr ctrl.Manager) error {
	deleted := predicate.NewPredicateFuncs(func(backup client.Object) bool { return backup.GetDeletionTimestamp() != nil })
	return ctrl.NewControllerManagedBy(mgr).Named("leaving-backups").For(&chandlerv1.ApplicationBackup{}, builder.WithPredicates(deleted)).
		Complete(&leaving{client: mgr.GetClient(), live: mgr.GetAPIReader()})
}

func (r *leaving) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	backup, namespace := &chandlerv1.ApplicationBackup{}, &corev1.Namespace{}
	if err := r.client.Get(ctx, req.NamespacedName, backup); err != nil || backup.DeletionTimestamp == nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if err := r.live.Get(ctx, client.ObjectKey{Name: backup.Namespace}, namespace); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	unfinished := !backup.Status.Phase.Taken() && backup.Status.Path != ""
	if namespace.DeletionTimestamp == nil || (unfinished && time.Since(namespace.DeletionTimestamp.Time) < cleanUpGrace) {
		return ctrl.Result{RequeueAfter: time.Minute}, nil
	}
	patch := client.MergeFromWithOptions(backup.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if !controllerutil.RemoveFinalizer(backup, chandlerv1.BackupFinalizer) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.client.Patch(ctx, backup, patch))
}
