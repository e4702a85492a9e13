package acceptance

import (
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/history"
)

var historyNotSaved = events.Reason{Name: "HistoryNotSaved", Type: corev1.EventTypeWarning, Action: "SaveHistory"}

// recordAccepted records an Event if the Accepted condition that has just been stored differs from the one before.
func recordAccepted(recorder events.Recorder, def *cozyv1.ApplicationDefinition, before []metav1.Condition) {
	old := apimeta.FindStatusCondition(before, cozyv1.ConditionAccepted)
	now := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionAccepted)
	if old != nil && old.ObservedGeneration == now.ObservedGeneration && old.Message == now.Message {
		return
	}
	if now.Status == metav1.ConditionTrue {
		recorder.Record(def, events.Accepted, "Generation %d is valid.", def.Generation)
	} else {
		recorder.Record(def, events.Refused, "Generation %d is refused: %s", def.Generation, now.Message)
	}
}

// recordUnsaved records an Event if the status that has just been stored tells of another form that was lost.
func recordUnsaved(recorder events.Recorder, def *cozyv1.ApplicationDefinition, before []metav1.Condition) {
	old := apimeta.FindStatusCondition(before, history.ConditionSaved)
	now := apimeta.FindStatusCondition(def.Status.Conditions, history.ConditionSaved)
	if now != nil && (old == nil || old.ObservedGeneration != now.ObservedGeneration) {
		recorder.Record(def, historyNotSaved, "%s", now.Message)
	}
}

// recordEstablished records an Event if the Established condition has just turned true, or stopped being true.
func recordEstablished(recorder events.Recorder, def *cozyv1.ApplicationDefinition, before []metav1.Condition) {
	was := apimeta.IsStatusConditionTrue(before, cozyv1.ConditionEstablished)
	now := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionEstablished)
	is := now.Status == metav1.ConditionTrue
	switch {
	case is && !was:
		recorder.Record(def, events.Established, "%s", now.Message)
	case was && !is:
		recorder.Record(def, events.NotServed, "Clients cannot use the kind: %s", now.Message)
	}
}
