// Package restore puts a backup's data into an application.
//
// This process creates and overwrites applications with its own rights. The admission policy chandler-restore-rights
// has checked that whoever created the ApplicationRestore holds those rights too.
package restore

import (
	"context"
	"math"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/location"
	"github.com/chandler-io/chandler/internal/backup/target"
)

// staleAfter keeps a restore that was made while backups were off from overwriting an application weeks later.
const staleAfter = 12 * time.Hour

type reconciler struct {
	cache     client.Reader
	live      client.Client
	locations location.Opener
	targets   target.Finder
	// streams is shared with backups, and is held only while data flows. oneByOne is held for all of a restore.
	streams, oneByOne *job.Turns
	jobs              *job.Runner
}

// Setup adds the reconciler of ApplicationRestores.
func Setup(mgr ctrl.Manager, locations location.Opener, targets target.Finder, streams *job.Turns) error {
	jobs, err := job.NewRunner(mgr)
	if err != nil {
		return err
	}
	r := &reconciler{
		cache: mgr.GetCache(), live: locations.Live, locations: locations, targets: targets,
		streams: streams, oneByOne: job.NewTurns(math.MaxInt32), jobs: jobs,
	}
	return ctrl.NewControllerManagedBy(mgr).For(&chandlerv1.ApplicationRestore{}).WatchesRawSource(jobs.Source()).
		WithOptions(job.ControllerOptions()).Complete(r)
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	cached := &chandlerv1.ApplicationRestore{}
	if err := r.cache.Get(ctx, req.NamespacedName, cached); err != nil {
		r.jobs.Busy(req.NamespacedName, nil)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if r.jobs.Busy(req.NamespacedName, cached) || cached.Status.Phase.Finished() {
		return ctrl.Result{}, nil
	}
	// The cache may still lack the last write of a job that has ended.
	object := &chandlerv1.ApplicationRestore{}
	if err := r.live.Get(ctx, req.NamespacedName, object); err != nil || object.Status.Phase.Finished() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.start(ctx, &run{reconciler: r, object: object}))
}

// start takes up a restore that has no job.
func (r *reconciler) start(ctx context.Context, run *run) error {
	if failure := refusal(run.object, time.Now()); failure != nil {
		return run.end(ctx, failure)
	}
	if run.object.Status.Phase == chandlerv1.RestoreFinishing {
		r.jobs.Go(ctx, run.object, run.job(run.resume))
		return nil
	}
	if err := run.enter(ctx, chandlerv1.RestorePending); err != nil {
		return err
	}
	r.jobs.Go(ctx, run.object, run.job(run.all))
	return nil
}

// refusal says why a restore that has no job must not get one, or returns nil. One that was broken off after it had
// looked at its application does not go on, since the application may have been used since then.
func refusal(restore *chandlerv1.ApplicationRestore, now time.Time) error {
	switch phase := restore.Status.Phase; {
	case restore.DeletionTimestamp != nil:
		return job.ErrDeleted
	case phase == chandlerv1.RestorePreparing || phase == chandlerv1.RestoreRestoring:
		return job.ErrStopped
	case phase != chandlerv1.RestoreFinishing && now.Sub(restore.CreationTimestamp.Time) > staleAfter:
		return job.Fail(chandlerv1.ReasonInterrupted, "it has waited more than %.0f hours for the backup controller; make another", staleAfter.Hours())
	}
	return nil
}
