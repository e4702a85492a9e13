package health

import (
	"cmp"
	"slices"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// OfBackup sums up a backup. Since is the time of its data.
func OfBackup(backup *chandlerv1.ApplicationBackup) State {
	status := backup.Status
	state := State{Tone: Busy, Label: string(cmp.Or(status.Phase, chandlerv1.BackupPending)), Detail: status.Message,
		Since: cmp.Or(status.StartedAt, &backup.CreationTimestamp).Time}
	switch {
	case backup.DeletionTimestamp != nil:
		state.Label = "Deleting"
	case status.Phase == chandlerv1.BackupCompleted:
		state.Tone = Good
	case status.Phase.Finished():
		state.Tone, state.Reason = Bad, status.Reason
	}
	return state
}

// OfPlan sums up a backup schedule.
func OfPlan(plan *chandlerv1.BackupPlan) State {
	ready := apimeta.FindStatusCondition(plan.Status.Conditions, chandlerv1.ConditionReady)
	switch {
	case plan.Spec.Suspend:
		return State{Tone: Neutral, Label: "Off"}
	case ready == nil || plan.Status.ObservedGeneration != plan.Generation:
		return State{Tone: Busy, Label: "Pending"}
	case ready.Status != metav1.ConditionTrue:
		return State{Tone: Bad, Label: "Failing", Reason: ready.Reason, Detail: ready.Message}
	case ready.Reason == chandlerv1.ReasonPaused:
		return State{Tone: Neutral, Label: "Waiting", Detail: "No backup is due while the application is paused."}
	}
	return State{Tone: Good, Label: "On"}
}

// OfRestore sums up a restore.
func OfRestore(restore *chandlerv1.ApplicationRestore) State {
	status := restore.Status
	state := State{Tone: Busy, Label: string(cmp.Or(status.Phase, chandlerv1.RestorePending)), Detail: status.Message, Since: restore.CreationTimestamp.Time}
	switch {
	case status.Phase == chandlerv1.RestoreCompleted:
		state.Tone = Good
	case status.Phase.Finished():
		state.Tone, state.Reason = Bad, status.Reason
	}
	return state
}

type restoreStep struct {
	phase chandlerv1.RestorePhase
	words string
}

var restoreSteps = []restoreStep{
	{chandlerv1.RestorePending, "Wait for its turn"},
	{chandlerv1.RestoreVerifying, "Check the backup"},
	{chandlerv1.RestorePreparing, "Get the application ready"},
	{chandlerv1.RestoreRestoring, "Put the data in"},
	{chandlerv1.RestoreFinishing, "Wait until it is up again"},
}

// RestoreSteps returns the steps of a restore: those that are done, the present one, and those to come. One that has
// failed does not record at which, and gets none.
func RestoreSteps(phase chandlerv1.RestorePhase) (steps []State) {
	if phase == chandlerv1.RestoreFailed {
		return nil
	}
	present := max(0, slices.IndexFunc(restoreSteps, func(s restoreStep) bool { return s.phase == phase }))
	for i, step := range restoreSteps {
		state := State{Tone: Neutral, Label: "To come", Summary: step.words}
		if i < present || phase == chandlerv1.RestoreCompleted {
			state.Tone, state.Label = Good, "Done"
		} else if i == present {
			state.Tone, state.Label = Busy, "Now"
		}
		steps = append(steps, state)
	}
	return steps
}
