// Package plan makes backups on a schedule, and deletes those that a plan no longer keeps.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/location"
	"github.com/chandler-io/chandler/internal/backup/target"
)

const (
	// lookInterval is how soon a plan notices what it does not watch: its application, restores, and its backups' ages.
	lookInterval = time.Minute
	stepTimeout  = time.Minute
)

type reconciler struct {
	// client reads from the cache.
	client    client.Client
	locations location.Opener
	targets   target.Finder
}

// Setup adds the reconciler of BackupPlans.
func Setup(mgr ctrl.Manager, locations location.Opener, targets target.Finder) error {
	planOf := func(_ context.Context, backup client.Object) []ctrl.Request {
		if name := backup.GetLabels()[chandlerv1.BackupPlanLabel]; name != "" {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: backup.GetNamespace(), Name: name}}}
		}
		return nil
	}
	return ctrl.NewControllerManagedBy(mgr).For(&chandlerv1.BackupPlan{}).
		Watches(&chandlerv1.ApplicationBackup{}, handler.EnqueueRequestsFromMapFunc(planOf)).
		WithOptions(job.ControllerOptions()).Complete(&reconciler{client: mgr.GetClient(), locations: locations, targets: targets})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	plan := &chandlerv1.BackupPlan{}
	if err := r.client.Get(ctx, req.NamespacedName, plan); err != nil || plan.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var restores chandlerv1.ApplicationRestoreList
	if err := r.client.List(ctx, &restores, client.InNamespace(plan.Namespace)); err != nil {
		return ctrl.Result{}, err
	}
	unfinished := slices.DeleteFunc(restores.Items, func(r chandlerv1.ApplicationRestore) bool { return r.Status.Phase.Finished() })
	f, err := r.gather(ctx, plan, unfinished)
	if err != nil {
		return ctrl.Result{}, err
	}
	d := decide(f)
	if !d.start.IsZero() {
		if err := r.startBackup(ctx, plan, d.start); err != nil {
			return ctrl.Result{}, err
		}
	}
	if !equality.Semantic.DeepEqual(plan.Status, d.status) {
		plan.Status = d.status
		err := r.client.Status().Update(ctx, plan)
		if apierrors.IsConflict(err) { // the newer plan is on its way to the cache
			return ctrl.Result{}, nil
		}
		if err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	if err := r.prune(ctx, f, unfinished); err != nil {
		return ctrl.Result{}, err
	}
	wait := lookInterval
	if next := d.status.NextBackup; next != nil && next.After(f.now) {
		wait = min(wait, next.Sub(f.now))
	}
	return ctrl.Result{RequeueAfter: wait}, nil
}

func (r *reconciler) gather(ctx context.Context, plan *chandlerv1.BackupPlan, restores []chandlerv1.ApplicationRestore) (facts, error) {
	ref := plan.Spec.ApplicationRef
	f := facts{now: time.Now(), plan: plan}
	f.restoring = slices.ContainsFunc(restores, func(r chandlerv1.ApplicationRestore) bool { return r.Spec.ApplicationRef == ref })
	var list chandlerv1.ApplicationBackupList
	if err := r.client.List(ctx, &list, client.InNamespace(plan.Namespace), client.MatchingLabels{chandlerv1.BackupPlanLabel: plan.Name}); err != nil {
		return f, err
	}
	for i := range list.Items {
		if backup := &list.Items[i]; belongs(backup, plan) {
			f.backups = append(f.backups, backup)
		}
	}
	sortNewestFirst(f.backups)
	err := r.checkApplication(ctx, plan)
	if failure, ok := errors.AsType[*job.Failure](err); ok {
		f.obstacle, err = failure, nil
	}
	return f, err
}

func (r *reconciler) checkApplication(ctx context.Context, plan *chandlerv1.BackupPlan) error {
	source, err := r.targets.Find(ctx, plan.Namespace, plan.Spec.ApplicationRef)
	if err != nil {
		return err
	}
	app, err := source.Get(ctx)
	if err == nil && app.IsPaused() {
		return job.Fail(chandlerv1.ReasonPaused, "%s is paused", source.Ref)
	}
	return err
}

// startBackup names the backup after its time, so that a second try makes no second backup. The plan is not its owner,
// or the garbage collector would delete the backups with the plan.
func (r *reconciler) startBackup(ctx context.Context, plan *chandlerv1.BackupPlan, at time.Time) error {
	return client.IgnoreAlreadyExists(r.client.Create(ctx, &chandlerv1.ApplicationBackup{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: plan.Namespace, Name: plan.Name + "-" + at.UTC().Format("20060102-150405"),
			Labels: map[string]string{chandlerv1.BackupPlanLabel: plan.Name},
		},
		Spec: chandlerv1.ApplicationBackupSpec{ApplicationRef: plan.Spec.ApplicationRef},
	}))
}

// prune deletes the backups that have expired, except those that a restore needs.
func (r *reconciler) prune(ctx context.Context, f facts, restores []chandlerv1.ApplicationRestore) error {
	if f.plan.Spec.Suspend {
		return nil
	}
	for _, backup := range expired(f.backups, f.plan.Spec.Keep, f.now) {
		if slices.ContainsFunc(restores, func(r chandlerv1.ApplicationRestore) bool { return r.Spec.BackupRef.Name == backup.Name }) {
			continue
		}
		if err := r.checkSuccessor(ctx, backup, f.backups); err != nil {
			return err
		}
		// The precondition spares a backup whose label has just been taken off.
		err := r.client.Delete(ctx, backup, client.Preconditions{UID: &backup.UID, ResourceVersion: &backup.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// checkSuccessor asks the store for the newest good backup of the same application. Its status may be ten minutes old.
func (r *reconciler) checkSuccessor(ctx context.Context, old *chandlerv1.ApplicationBackup, backups []*chandlerv1.ApplicationBackup) error {
	if old.Status.Phase != chandlerv1.BackupCompleted {
		return nil
	}
	newest := backups[slices.IndexFunc(backups, func(b *chandlerv1.ApplicationBackup) bool {
		return b.Status.Phase == chandlerv1.BackupCompleted && b.Status.Application.UID == old.Status.Application.UID
	})]
	l, err := r.locations.Open(ctx, newest.Status.Location)
	if err == nil {
		defer l.Close()
		_, err = l.Describe(ctx, archive.Path(newest.Status.Path))
	}
	if err != nil {
		return fmt.Errorf("keeping backup %s, since %s cannot be read: %w", old.Name, newest.Name, err)
	}
	return nil
}
