package restore

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/location"
	"github.com/chandler-io/chandler/internal/backup/target"
)

const (
	// readyPatience is how long an application may take to become ready, before the data goes in and after.
	readyPatience = 15 * time.Minute
	// podPatience is for an application that was ready when the restore began to wait for its turn.
	podPatience = time.Minute
)

// run is one restore. Each step fills in what the later ones need.
type run struct {
	*reconciler
	object *chandlerv1.ApplicationRestore

	target   *target.Target
	backup   *chandlerv1.ApplicationBackup
	location *location.Location
	dump     *archive.Verified
	// app is the UID of the application that takes the data.
	app types.UID
}

// job returns a job that does some work, and records how that ended.
func (r *run) job(work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		err := r.oneByOne.Do(ctx, r.object.Namespace, func() error { return work(ctx) })
		phase := r.object.Status.Phase
		if ctx.Err() != nil && phase != chandlerv1.RestorePreparing && phase != chandlerv1.RestoreRestoring {
			return nil // the next process can go on from here
		}
		return r.end(ctx, job.Cause(ctx, err))
	}
}

func (r *run) all(ctx context.Context) error {
	if err := r.find(ctx); err != nil {
		return err
	}
	defer r.location.Close()
	r.object.Status.StartedAt = new(metav1.Now())
	for _, step := range []struct {
		phase chandlerv1.RestorePhase
		do    func(context.Context) error
	}{
		{chandlerv1.RestoreVerifying, r.verify},
		{chandlerv1.RestorePreparing, r.prepare},
		{chandlerv1.RestorePreparing, r.stream}, // which enters Restoring once it has its turn
		{chandlerv1.RestoreFinishing, r.awaitReady},
	} {
		if err := r.enter(ctx, step.phase); err != nil {
			return err
		}
		if err := step.do(ctx); err != nil {
			return err
		}
	}
	return nil
}

// resume does the last step of a restore whose data is in.
func (r *run) resume(ctx context.Context) (err error) {
	if r.target, err = r.targets.Find(ctx, r.object.Namespace, r.object.Spec.ApplicationRef); err != nil {
		return err
	}
	return r.awaitReady(ctx)
}

// find refuses what can be refused without reading the dump, and opens the location.
func (r *run) find(ctx context.Context) (err error) {
	if err := job.RefuseCopy(r.object); err != nil {
		return err
	}
	if r.target, err = r.targets.Find(ctx, r.object.Namespace, r.object.Spec.ApplicationRef); err != nil {
		return err
	}
	// Admission checks rights by the definitions that it sees, so it has checked none for a kind that came later.
	if r.object.CreationTimestamp.Before(&r.target.Definition.CreationTimestamp) {
		return job.Fail(chandlerv1.ReasonApplicationRefused, "the kind %s was defined after this restore was made; make another", r.target.Ref.Kind)
	}
	if err := r.findBackup(ctx); err != nil {
		return err
	}
	if _, err := r.existing(ctx); err != nil {
		return err
	}
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	if err := r.live.Get(ctx, client.ObjectKey{Name: r.object.Namespace}, namespace); err != nil {
		return err
	}
	if r.location, err = r.locations.Open(ctx, r.backup.Status.Location); err != nil {
		return err
	}
	if !r.location.Grants(namespace, archive.Path(r.backup.Status.Path)) {
		r.location.Close()
		return job.Fail(chandlerv1.ReasonBackupUnusable, "spec.backupRef: the platform has detached backup %s from this namespace", r.backup.Name)
	}
	return nil
}

// findBackup trusts the backup's status, which no tenant can write.
func (r *run) findBackup(ctx context.Context) error {
	name := r.object.Spec.BackupRef.Name
	r.backup = &chandlerv1.ApplicationBackup{}
	err := r.live.Get(ctx, client.ObjectKey{Namespace: r.object.Namespace, Name: name}, r.backup)
	switch {
	case apierrors.IsNotFound(err):
		return job.Fail(chandlerv1.ReasonBackupUnusable, "spec.backupRef: there is no backup %s in this namespace", name)
	case err != nil:
		return err
	case !r.backup.Status.Phase.Taken() || r.backup.Status.Application == nil:
		return job.Fail(chandlerv1.ReasonBackupUnusable, "spec.backupRef: backup %s is not completed", name)
	case r.backup.DeletionTimestamp != nil:
		return job.Fail(chandlerv1.ReasonBackupUnusable, "spec.backupRef: backup %s is being deleted", name)
	case r.backup.Spec.ApplicationRef.Kind != r.target.Ref.Kind:
		return job.Fail(chandlerv1.ReasonBackupUnusable, "spec.applicationRef.kind: backup %s is of a %s", name, r.backup.Spec.ApplicationRef.Kind)
	}
	return nil
}

// verify reads the whole dump, and records on the backup whether it is whole.
func (r *run) verify(ctx context.Context) error {
	err := r.streams.Do(ctx, r.object.Namespace, func() (err error) {
		ctx, cancel := r.location.WithTimeout(ctx)
		defer cancel()
		r.dump, err = r.location.Verify(ctx, archive.Path(r.backup.Status.Path), r.backup.Status.BackupContent)
		return job.Cause(ctx, err)
	})
	if err != nil && !location.IsLoss(err) {
		return job.Explain(err, chandlerv1.ReasonStoreUnavailable)
	}
	status := r.backup.Status
	status.Phase, status.Reason, status.Message = chandlerv1.BackupCompleted, "", ""
	if err != nil {
		failure := job.Explain(err, "")
		status.Phase, status.Reason, status.Message = chandlerv1.BackupLost, failure.Reason, failure.Message
	}
	if status.Reason == r.backup.Status.Reason {
		return err
	}
	return errors.Join(err, job.WriteStatus(ctx, r.live, r.backup, status))
}

func (r *run) stream(ctx context.Context) error {
	return r.streams.Do(ctx, r.object.Namespace, func() error {
		running, err := r.target.Await(ctx, target.Need{UID: r.app, Patience: podPatience})
		if err != nil {
			return err
		}
		if err := r.enter(ctx, chandlerv1.RestoreRestoring); err != nil {
			return err
		}
		ctx, cancel := r.location.WithTimeout(ctx)
		defer cancel()
		if err := running.Restore(ctx, r.backup.Status.DumpSize, r.dump.Copy); err != nil {
			return job.Explain(job.Cause(ctx, err), chandlerv1.ReasonStoreUnavailable)
		}
		return nil
	})
}

func (r *run) awaitReady(ctx context.Context) error {
	_, err := r.awaitRunning(ctx)
	return err
}

// awaitRunning waits until the application is ready, and shows meanwhile why it is not.
func (r *run) awaitRunning(ctx context.Context) (*target.Running, error) {
	return r.target.Await(ctx, target.Need{UID: r.app, Ready: true, Patience: readyPatience, Waiting: func(cause string) {
		r.object.Status.Message = job.Fail("", "%s", cause).Message
		_ = job.WriteStatus(ctx, r.live, r.object, r.object.Status) // the next write makes up for it
	}})
}

func (r *run) enter(ctx context.Context, phase chandlerv1.RestorePhase) error {
	r.object.Status.Phase, r.object.Status.Message = phase, ""
	return job.WriteStatus(ctx, r.live, r.object, r.object.Status)
}

// end records the outcome, which is good if err is nil.
func (r *run) end(ctx context.Context, err error) error {
	status := r.object.Status
	status.Phase, status.Message, status.FinishedAt = chandlerv1.RestoreCompleted, "", new(metav1.Now())
	if err != nil {
		failure := job.Explain(err, chandlerv1.ReasonInterrupted)
		status.Phase, status.Reason, status.Message = chandlerv1.RestoreFailed, failure.Reason, failure.Message+". "+r.aftermath()
	}
	log.FromContext(ctx).Info("A restore has ended", "phase", status.Phase, "message", status.Message)
	ctx, cancel := job.WindUp(ctx)
	defer cancel()
	return job.WriteStatus(ctx, r.live, r.object, status)
}

// aftermath says in what state a failure in the present phase leaves the application.
func (r *run) aftermath() string {
	status, app := r.object.Status, r.object.Spec.ApplicationRef
	switch {
	case status.Phase == chandlerv1.RestoreFinishing:
		return "The data has been restored"
	case status.Phase != chandlerv1.RestoreRestoring:
		return "No data was changed"
	case status.SafetyBackup != "":
		return fmt.Sprintf("The data of %s may be incomplete; backup %s has what it held when the restore began", app, status.SafetyBackup)
	}
	return fmt.Sprintf("The data of %s may be incomplete; delete it, and restore again", app)
}
