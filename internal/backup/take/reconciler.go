// Package take makes backups, and removes the files of those that fail or are deleted.
//
// A backup goes through these steps, so that a crash after any of them leaves either a whole backup or nothing:
//
//  1. It gets a finalizer, and waits for its turn as Pending.
//  2. Its status records the path, as Running. From here on, whoever finds it without a job knows what to remove.
//  3. The dump is stored, and its size in the store is checked.
//  4. The description is stored. This is the moment at which the backup exists.
//  5. Its status becomes Completed. After a crash, that is read from the description.
package take

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/location"
	"github.com/chandler-io/chandler/internal/backup/target"
)

// stepTimeout bounds one reconciliation, which may wait for a store.
const stepTimeout = time.Minute

type reconciler struct {
	cache     client.Reader
	live      client.Client
	locations location.Opener
	targets   target.Finder
	turns     *job.Turns
	jobs      *job.Runner
}

// Setup adds the reconciler of ApplicationBackups.
func Setup(mgr ctrl.Manager, locations location.Opener, targets target.Finder, turns *job.Turns) error {
	jobs, err := job.NewRunner(mgr)
	if err != nil {
		return err
	}
	r := &reconciler{cache: mgr.GetCache(), live: locations.Live, locations: locations, targets: targets, turns: turns, jobs: jobs}
	return ctrl.NewControllerManagedBy(mgr).For(&chandlerv1.ApplicationBackup{}).WatchesRawSource(jobs.Source()).
		WithOptions(job.ControllerOptions()).Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	cached := &chandlerv1.ApplicationBackup{}
	if err := r.cache.Get(ctx, req.NamespacedName, cached); err != nil {
		r.jobs.Busy(req.NamespacedName, nil)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if r.jobs.Busy(req.NamespacedName, cached) || settled(cached) {
		return ctrl.Result{}, nil
	}
	// The cache may still lack the last write of a job that has ended.
	backup := &chandlerv1.ApplicationBackup{}
	if err := r.live.Get(ctx, req.NamespacedName, backup); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	err := r.step(ctx, backup)
	if errors.Is(err, errInUse) {
		return ctrl.Result{RequeueAfter: inUseInterval}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(err)
}

// settled reports whether there is nothing to do for a backup.
func settled(backup *chandlerv1.ApplicationBackup) bool {
	held := controllerutil.ContainsFinalizer(backup, chandlerv1.BackupFinalizer)
	switch {
	case backup.DeletionTimestamp != nil:
		return !held
	case backup.Status.Phase == chandlerv1.BackupFailed:
		return !held && backup.Status.Path == ""
	}
	return held && backup.Status.Phase.Taken()
}

// step does the next thing for a backup that has no job. Its write brings the next reconciliation.
func (r *reconciler) step(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	switch phase := backup.Status.Phase; {
	case settled(backup):
		return nil
	case backup.DeletionTimestamp != nil:
		return r.finalize(ctx, backup)
	case phase == chandlerv1.BackupFailed:
		return r.cleanUp(ctx, backup)
	case controllerutil.AddFinalizer(backup, chandlerv1.BackupFinalizer):
		return r.live.Update(ctx, backup)
	case phase == chandlerv1.BackupRunning:
		return r.recover(ctx, backup)
	case backup.Annotations[chandlerv1.StoredAsAnnotation] != "":
		return r.adopt(ctx, backup)
	}
	backup.Status = chandlerv1.ApplicationBackupStatus{Phase: chandlerv1.BackupPending}
	if err := job.WriteStatus(ctx, r.live, backup, backup.Status); err != nil {
		return err
	}
	r.jobs.Go(ctx, backup, func(ctx context.Context) error { return r.run(ctx, backup) })
	return nil
}

// recover ends a backup whose job did not record its outcome.
func (r *reconciler) recover(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	l, err := r.locations.Open(ctx, backup.Status.Location)
	if errors.Is(err, location.ErrNoLocation) {
		return r.fail(ctx, backup, job.ErrStopped)
	}
	if err != nil {
		return err
	}
	defer l.Close()
	description, err := l.Describe(ctx, archive.Path(backup.Status.Path))
	if location.IsLoss(err) {
		return r.fail(ctx, backup, job.ErrStopped)
	}
	if err != nil {
		return err
	}
	return job.WriteStatus(ctx, r.live, backup, l.Completed(description))
}

func (r *reconciler) adopt(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	namespace, err := r.namespaceOf(ctx, backup)
	if err != nil {
		return err
	}
	status, err := r.locations.Resolve(ctx, namespace, backup)
	if err != nil {
		return err
	}
	if status.Path != "" {
		twin, err := r.twinOf(ctx, backup, status.Path)
		if err != nil {
			return err
		}
		if twin != "" {
			status = chandlerv1.ApplicationBackupStatus{
				Phase: chandlerv1.BackupFailed, Reason: chandlerv1.ReasonCopied, Message: "backup " + twin + " stands for those files already",
			}
		}
	}
	return job.WriteStatus(ctx, r.live, backup, status)
}

// fail records a failure. It removes the backup's files first if it can, and else leaves their path for cleanUp.
func (r *reconciler) fail(ctx context.Context, backup *chandlerv1.ApplicationBackup, failure *job.Failure) error {
	status := chandlerv1.ApplicationBackupStatus{
		Phase: chandlerv1.BackupFailed, Reason: failure.Reason, Message: failure.Message,
		BackupContent: chandlerv1.BackupContent{StartedAt: backup.Status.StartedAt, FinishedAt: new(metav1.Now())},
	}
	removing, cancel := job.WindUp(ctx)
	defer cancel()
	if r.removeFiles(removing, backup) != nil {
		status.Location, status.Path = backup.Status.Location, backup.Status.Path
	}
	writing, cancel := job.WindUp(ctx)
	defer cancel()
	return job.WriteStatus(writing, r.live, backup, status)
}

func (r *reconciler) namespaceOf(ctx context.Context, backup *chandlerv1.ApplicationBackup) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{}
	return namespace, r.live.Get(ctx, client.ObjectKey{Name: backup.Namespace}, namespace)
}
