package plan

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/job"
)

const (
	// A failed backup is tried again after retryDelay, until maxTries in a row have failed. Then only the schedule counts.
	retryDelay = 5 * time.Minute
	maxTries   = 3
)

// facts is what a plan's next step rests on.
type facts struct {
	now  time.Time
	plan *chandlerv1.BackupPlan
	// backups are the plan's own, newest first.
	backups []*chandlerv1.ApplicationBackup
	// obstacle, if set, is why the application cannot be backed up.
	obstacle *job.Failure
	// restoring is true while a restore into the application is under way. Its data is then not worth a backup.
	restoring bool
}

// decision is a plan's next step.
type decision struct {
	status chandlerv1.BackupPlanStatus
	// start, if set, is the time on the schedule for which to make a backup. It gives the backup its name.
	start time.Time
}

func decide(f facts) decision {
	d := decision{status: *f.plan.Status.DeepCopy()}
	d.noteLastBackup(f.backups)
	edited := d.status.ObservedGeneration != f.plan.Generation
	d.status.ObservedGeneration = f.plan.Generation
	times, err := parseSchedule(f.plan.Spec.Schedule, f.plan.Spec.TimeZone, f.now)
	switch {
	case f.plan.Spec.Suspend:
		d.status.NextBackup, d.status.DueSince = nil, nil
		return d.ready(f, metav1.ConditionFalse, chandlerv1.ReasonSuspended, "spec.suspend is set")
	case err != nil:
		d.status.NextBackup = nil
		return d.ready(f, metav1.ConditionFalse, chandlerv1.ReasonInvalidSchedule, job.Fail("", "%v", err).Message)
	}
	next := new(metav1.NewTime(times.next(f.now)))
	due := d.status.NextBackup != nil && !d.status.NextBackup.After(f.now)
	if d.status.NextBackup == nil || (edited && !due) {
		d.status.NextBackup = next
	}
	if f.obstacle != nil && f.obstacle.Reason == chandlerv1.ReasonPaused {
		d.status.NextBackup, d.status.DueSince = next, nil
		return d.ready(f, metav1.ConditionTrue, chandlerv1.ReasonPaused, "the application is paused, so its data does not change and no backup is due")
	}
	if due && d.status.DueSince == nil {
		d.status.DueSince = d.status.NextBackup
	}
	if f.obstacle != nil {
		d.status.NextBackup = next
		return d.ready(f, metav1.ConditionFalse, f.obstacle.Reason, f.obstacle.Message)
	}
	busy := f.restoring || slices.ContainsFunc(f.backups, func(b *chandlerv1.ApplicationBackup) bool { return !b.Status.Phase.Finished() })
	switch {
	case busy:
	case due: // however many times were missed, one backup makes up for them
		d.start, d.status.NextBackup = d.status.NextBackup.Time, next
	case d.status.DueSince != nil && (len(f.backups) == 0 || f.backups[0].CreationTimestamp.Before(d.status.DueSince)):
		d.start = d.status.DueSince.Time // the application was absent then, or that backup has been deleted
	case d.status.DueSince != nil:
		d.start = retryTime(f)
	}
	if last := lastFinished(f.backups); last != nil && last.Status.Phase != chandlerv1.BackupCompleted {
		return d.ready(f, metav1.ConditionFalse, chandlerv1.ReasonBackupFailed, fmt.Sprintf("backup %s: %s", last.Name, last.Status.Message))
	}
	return d.ready(f, metav1.ConditionTrue, chandlerv1.ReasonScheduled, "backups are made on schedule")
}

func (d *decision) noteLastBackup(backups []*chandlerv1.ApplicationBackup) {
	d.status.LastBackup = nil
	if i := slices.IndexFunc(backups, func(b *chandlerv1.ApplicationBackup) bool { return b.Status.Phase == chandlerv1.BackupCompleted }); i >= 0 {
		d.status.LastBackup = backups[i].Status.StartedAt
	}
	if d.status.LastBackup != nil && !d.status.LastBackup.Before(d.status.DueSince) {
		d.status.DueSince = nil
	}
}

func (d decision) ready(f facts, status metav1.ConditionStatus, reason, message string) decision {
	meta.SetStatusCondition(&d.status.Conditions, metav1.Condition{
		Type: chandlerv1.ConditionReady, Status: status, Reason: reason, Message: message,
		ObservedGeneration: f.plan.Generation, LastTransitionTime: metav1.NewTime(f.now),
	})
	return d
}

// lastFinished passes over a backup that met a pause, which is no fault of the plan's.
func lastFinished(backups []*chandlerv1.ApplicationBackup) *chandlerv1.ApplicationBackup {
	for _, backup := range backups {
		if backup.Status.Phase.Finished() && backup.Status.Reason != chandlerv1.ReasonPaused {
			return backup
		}
	}
	return nil
}

// retryTime returns the time at which a failed backup was to be tried again, if that has come.
func retryTime(f facts) time.Time {
	failures := slices.IndexFunc(f.backups, func(b *chandlerv1.ApplicationBackup) bool { return b.Status.Phase != chandlerv1.BackupFailed })
	if failures < 0 {
		failures = len(f.backups)
	}
	if failures == 0 || failures >= maxTries || f.backups[0].Status.FinishedAt == nil {
		return time.Time{}
	}
	if at := f.backups[0].Status.FinishedAt.Add(retryDelay); !at.After(f.now) {
		return at
	}
	return time.Time{}
}

// Failing reports whether a plan that should make backups cannot, or its last one is no good.
func Failing(plan *chandlerv1.BackupPlan) bool {
	return !plan.Spec.Suspend && meta.IsStatusConditionFalse(plan.Status.Conditions, chandlerv1.ConditionReady)
}

// Overdue returns how long a plan has owed a good backup.
func Overdue(plan *chandlerv1.BackupPlan, now time.Time) time.Duration {
	for _, since := range []*metav1.Time{plan.Status.DueSince, plan.Status.NextBackup} {
		if since != nil {
			return max(0, now.Sub(since.Time))
		}
	}
	return 0
}
