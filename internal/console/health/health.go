// Package health says in plain words how an application and its workloads are doing.
package health

import (
	"cmp"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/status"
)

// Tone is how a state should look.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Busy    Tone = "busy"
	Warning Tone = "warning"
	Bad     Tone = "bad"
	Neutral Tone = "neutral"
)

// State is a verdict for people.
type State struct {
	Tone Tone
	// Label is a word or two, and Summary a sentence.
	Label, Summary string
	// Detail is the API's own message.
	Detail string
	// Reason names the cause, where something is wrong.
	Reason string
	Since  time.Time
}

// phases says what each phase means. The cause and the next step come from the API.
var phases = map[appsv1.Phase]State{
	appsv1.PhasePending:    {Tone: Busy, Summary: "Work on it has not begun."},
	appsv1.PhaseInstalling: {Tone: Busy, Summary: "It is being set up."},
	appsv1.PhaseUpdating:   {Tone: Busy, Summary: "A change is on its way."},
	appsv1.PhaseReady:      {Tone: Good, Summary: "It is up, with its current settings."},
	appsv1.PhaseDegraded:   {Tone: Warning, Summary: "It was up with its current settings, and something has gone wrong since."},
	appsv1.PhaseFailed:     {Tone: Bad, Summary: "It cannot come up with its current settings."},
	appsv1.PhasePaused:     {Tone: Neutral, Summary: "It is paused."},
	appsv1.PhaseDeleting:   {Tone: Busy, Summary: "It is being removed."},
}

// Of sums up an application.
func Of(app *appsv1.Application) State {
	summary := status.Summarize(app)
	state := cmp.Or(phases[summary.Phase], State{Tone: Warning, Summary: "It is not ready."})
	state.Label, state.Since = string(summary.Phase), summary.Since
	if summary.Broken {
		state.Reason = summary.Reason
	}
	if state.Tone != Good && summary.Message != state.Summary {
		state.Detail = summary.Message
	}
	suspended := apimeta.FindStatusCondition(app.Status.Conditions, appsv1.ConditionSuspended)
	switch {
	case summary.Phase == appsv1.PhaseDeleting && summary.Broken:
		state.Tone, state.Summary = Bad, "It cannot be removed."
	case summary.Phase == appsv1.PhaseDeleting, summary.Broken:
		// These matter more than a suspension, which Conditions still shows.
	case suspended != nil:
		return State{Tone: Warning, Label: "Suspended", Summary: suspended.Message, Since: suspended.LastTransitionTime.Time}
	}
	return state
}

// conditionWords is how the console words one condition.
type conditionWords struct{ label, whenTrue, whenFalse, whenUnknown string }

var wording = map[string]conditionWords{
	appsv1.ConditionReady: {
		"Readiness", "The current settings are in effect, and it is up.", "It is not ready.", "It is not ready yet.",
	},
	appsv1.ConditionReleased: {
		"Installation", "The last install or upgrade was applied.", "The last install or upgrade failed.", "An install or upgrade is running.",
	},
	appsv1.ConditionWorkloadsReady: {
		"Workloads", "Enough replicas are running.", "Too few replicas are running.", "Replicas are being counted.",
	},
	appsv1.ConditionSuspended: {label: "Suspension", whenTrue: "Your provider has suspended changes."},
}

// Conditions restates each of an application's conditions.
func Conditions(app *appsv1.Application) []State {
	var states []State
	broken := status.Summarize(app).Broken
	for _, c := range app.Status.Conditions {
		words, known := wording[c.Type]
		if !known {
			continue
		}
		state := State{Tone: Busy, Label: words.label, Summary: words.whenUnknown, Since: c.LastTransitionTime.Time}
		switch {
		case c.Type == appsv1.ConditionSuspended:
			state.Tone, state.Summary = Warning, words.whenTrue
		case c.Status == metav1.ConditionTrue:
			state.Tone, state.Summary = Good, words.whenTrue
		case c.Status == metav1.ConditionFalse && broken:
			state.Tone, state.Summary, state.Detail = Bad, words.whenFalse, c.Message
		case c.Status == metav1.ConditionFalse:
			// That is usual on the way up or down, and while it is paused.
			state.Summary = words.whenFalse
			if app.Status.Phase == appsv1.PhasePaused {
				state.Tone = Neutral
			}
		}
		states = append(states, state)
	}
	return states
}
