package take

import (
	"context"
	"errors"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/location"
	"github.com/chandler-io/chandler/internal/backup/target"
)

// podPatience lets a backup wait out the restart of a pod.
const podPatience = time.Minute

// run is the job of one backup.
func (r *reconciler) run(ctx context.Context, backup *chandlerv1.ApplicationBackup) error {
	var completed chandlerv1.ApplicationBackupStatus
	err := r.turns.Do(ctx, backup.Namespace, func() (err error) {
		completed, err = r.take(ctx, backup)
		return err
	})
	switch {
	case err != nil && ctx.Err() != nil && backup.Status.Path == "":
		return nil // it has not begun, so the next process can run it
	case err != nil:
		failure := job.Explain(job.Cause(ctx, err), chandlerv1.ReasonInterrupted)
		log.FromContext(ctx).Info("A backup has failed", "reason", failure.Reason, "message", failure.Message)
		return r.fail(ctx, backup, failure)
	}
	log.FromContext(ctx).Info("A backup is complete", "path", completed.Path, "size", completed.Size)
	ctx, cancel := job.WindUp(ctx)
	defer cancel()
	return job.WriteStatus(ctx, r.live, backup, completed)
}

// take returns the status of the completed backup. It notes in backup's own status what it may have written.
func (r *reconciler) take(ctx context.Context, backup *chandlerv1.ApplicationBackup) (none chandlerv1.ApplicationBackupStatus, _ error) {
	if err := job.RefuseCopy(backup); err != nil {
		return none, err
	}
	source, err := r.targets.Find(ctx, backup.Namespace, backup.Spec.ApplicationRef)
	if err != nil {
		return none, err
	}
	running, err := source.Await(ctx, target.Need{Patience: podPatience})
	if err != nil {
		return none, err
	}
	namespace, err := r.namespaceOf(ctx, backup)
	if err != nil {
		return none, err
	}
	l, err := r.locations.Open(ctx, chandlerv1.DefaultBackupLocation)
	if err != nil {
		return none, err
	}
	defer l.Close()

	started := metav1.Now()
	path := archive.NewPath(archive.Folder(namespace.Name, namespace.UID), source.Ref, started.Time, backup.UID)
	backup.Status = chandlerv1.ApplicationBackupStatus{Phase: chandlerv1.BackupRunning, Location: l.Name, Path: string(path)}
	backup.Status.StartedAt = &started
	if err := job.WriteStatus(ctx, r.live, backup, backup.Status); err != nil {
		return none, err
	}

	ctx, cancel := l.WithTimeout(ctx)
	defer cancel()
	description := archive.Description{Path: path, Name: backup.Name, ApplicationRef: source.Ref}
	description.BackupContent, err = writeDump(ctx, l, path, running.Dump)
	if err == nil {
		app := running.App
		description.StartedAt, description.FinishedAt = &started, new(metav1.Now())
		description.Application = &chandlerv1.BackedUpApplication{
			UID: app.UID, Version: source.Version(), AppVersion: app.AppVersion, ChartVersion: app.Status.Version, Spec: app.Spec,
		}
		err = l.Commit(ctx, description)
	}
	if err != nil {
		return none, job.Explain(job.Cause(ctx, err), chandlerv1.ReasonStoreUnavailable)
	}
	return l.Completed(&description), nil
}

// writeDump stores a dump within what the location's limits leave to its namespace. It counts the files and not the
// ApplicationBackups, so what is in the store is all that matters.
func writeDump(ctx context.Context, l *location.Location, path archive.Path, dump archive.Dump) (chandlerv1.BackupContent, error) {
	entries, err := l.List(ctx, path.Folder())
	if err != nil {
		return chandlerv1.BackupContent{}, err
	}
	// What has no description is no backup, and the tenant has nothing by which to delete it.
	maps.DeleteFunc(entries, func(_ archive.Path, entry archive.Entry) bool { return !entry.Described })
	limits := l.Spec.Limits
	if len(entries) >= int(limits.NamespaceBackups) {
		return chandlerv1.BackupContent{}, job.Fail(chandlerv1.ReasonLimitExceeded,
			"this namespace has %d backups, and may have %d; delete some", len(entries), limits.NamespaceBackups)
	}
	var used int64
	for _, entry := range entries {
		used += entry.Size
	}
	content, err := l.WriteDump(ctx, path, max(0, limits.NamespaceSize.Value()-used), dump)
	if errors.Is(err, archive.ErrTooLarge) {
		err = job.Fail(chandlerv1.ReasonLimitExceeded, "this namespace's backups may hold %s. The others hold %d bytes, and this one does not fit; "+
			"delete some, or ask the platform for more", limits.NamespaceSize, used)
	}
	return content, err
}
