// Package health says in plain words how an application and its workloads are doing.
package health

import (
	"cmp"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// Tone is how a state should look.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Busy    Tone = "busy"
	Warning Tone = "warning"
	Bad     Tone = "bad"
)

// State is a verdict for people.
type State struct {
	Tone Tone
	// Label is a word or two, and Summary a sentence.
	Label, Summary string
	// Detail is the cluster's own message, where something is wrong.
	Detail string
	Since  time.Time
}

// failures explains the reasons that Flux gives.
var failures = map[string]string{
	"InstallFailed":      "The installation failed.",
	"UpgradeFailed":      "The last change could not be applied.",
	"RollbackSucceeded":  "The last change failed and was undone.",
	"RollbackFailed":     "The last change failed and could not be undone.",
	"UninstallSucceeded": "The installation failed and was removed.",
	"UninstallFailed":    "It could not be removed.",
	"TestFailed":         "It is installed, but its own tests failed.",
	"ArtifactFailed":     "Its chart could not be fetched. Your provider has to mend this.",
	"ValuesError":        "Its settings could not be put together.",
	"AccessDenied":       "It may not use its chart. Your provider has to mend this.",
}

var waits = map[string]string{
	"SourceNotReady":     "It is waiting for its chart.",
	"DependencyNotReady": "It is waiting for something it depends on.",
}

func explain(c *metav1.Condition) string {
	return cmp.Or(failures[c.Reason], waits[c.Reason], "It is not working ("+c.Reason+").")
}

// Of sums up an application.
func Of(app *appsv1.Application) State {
	conditions := app.Status.Conditions
	ready := cmp.Or(apimeta.FindStatusCondition(conditions, appsv1.ConditionReady), &metav1.Condition{Status: metav1.ConditionUnknown})
	released := apimeta.FindStatusCondition(conditions, appsv1.ConditionReleased)
	workloads := apimeta.FindStatusCondition(conditions, appsv1.ConditionWorkloadsReady)
	failed := ready.Status == metav1.ConditionFalse
	switch {
	case app.DeletionTimestamp != nil && ready.Reason == "UninstallFailed":
		return State{Tone: Bad, Label: "Deleting", Summary: explain(ready), Detail: ready.Message}
	case app.DeletionTimestamp != nil:
		return State{Tone: Busy, Label: "Deleting", Summary: "It is being removed."}
	case apimeta.IsStatusConditionTrue(conditions, appsv1.ConditionSuspended):
		return State{Tone: Warning, Label: "Suspended", Summary: "Your provider has paused changes. Edits are kept, and take effect when it resumes."}
	case failed && waits[ready.Reason] != "":
		return State{Tone: Busy, Label: "Waiting", Summary: explain(ready), Detail: ready.Message}
	case failed:
		return State{Tone: Bad, Label: "Failed", Summary: explain(ready), Detail: ready.Message}
	case ready.Status == metav1.ConditionTrue && workloads != nil && workloads.Status == metav1.ConditionFalse:
		return State{Tone: Warning, Label: "Degraded", Summary: "It is installed, but too few of its replicas are running.", Detail: workloads.Message}
	case ready.Status == metav1.ConditionTrue:
		return State{Tone: Good, Label: "Ready", Summary: "It is up, with its current settings."}
	case released == nil:
		return State{Tone: Busy, Label: "Installing", Summary: "It is being set up."}
	case released.Status == metav1.ConditionFalse:
		return State{Tone: Warning, Label: "Retrying", Summary: explain(released) + " Another attempt is under way.", Detail: released.Message}
	}
	return State{Tone: Busy, Label: "Updating", Summary: "A change is being applied."}
}

// conditionWords is how the console words one condition. An empty whenFalse leaves that to the condition's reason.
type conditionWords struct{ label, whenTrue, whenFalse, whenUnknown string }

var wording = map[string]conditionWords{
	appsv1.ConditionReady: {
		label: "Readiness", whenTrue: "The current settings are in effect.", whenUnknown: "The current settings are not in effect yet.",
	},
	appsv1.ConditionReleased: {
		label: "Installation", whenTrue: "The last install or upgrade succeeded.", whenUnknown: "An install or upgrade is running.",
	},
	appsv1.ConditionWorkloadsReady: {
		label: "Workloads", whenTrue: "Enough replicas are running.", whenFalse: "Too few replicas are running.", whenUnknown: "Replicas are being counted.",
	},
}

// Conditions restates each of an application's conditions, except Suspended, which the function Of covers.
func Conditions(app *appsv1.Application) []State {
	var states []State
	for _, c := range app.Status.Conditions {
		words, known := wording[c.Type]
		if !known {
			continue
		}
		state := State{Tone: Busy, Label: words.label, Summary: words.whenUnknown, Since: c.LastTransitionTime.Time}
		switch {
		case c.Status == metav1.ConditionTrue:
			state.Tone, state.Summary = Good, words.whenTrue
		case c.Status == metav1.ConditionFalse && waits[c.Reason] == "" && app.DeletionTimestamp == nil:
			state.Tone, state.Summary, state.Detail = Bad, cmp.Or(words.whenFalse, explain(&c)), c.Message
		}
		states = append(states, state)
	}
	return states
}
