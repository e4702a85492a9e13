package history

import (
	"slices"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// RolledOut returns the RolledOut condition of a definition's accepted generation, or nil if there is none yet.
func RolledOut(def *cozyv1.ApplicationDefinition) *metav1.Condition {
	c := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionRolledOut)
	if c == nil || def.Status.Accepted == nil || c.ObservedGeneration != def.Status.Accepted.Generation {
		return nil
	}
	return c
}

// IsGood reports whether a definition's accepted form has reached its releases once, as far as Flux allows, and broken none.
func IsGood(def *cozyv1.ApplicationDefinition) bool {
	c := RolledOut(def)
	return c != nil && (isComplete(c) || def.Status.RollingOutAgain)
}

// NotePass keeps a form good through a second rollout. An upgrade of Chandler starts one just as it replaces the catalog's
// definitions. Call it on each new RolledOut condition, with what IsGood said before and the reasons of the failures.
func NotePass(def *cozyv1.ApplicationDefinition, wasGood bool, failures []string) {
	// An outage of the source harms no workload, and the catalog's has one whenever Chandler starts.
	brokeAny := slices.ContainsFunc(failures, func(reason string) bool { return reason != appsv1.ReasonChartUnavailable })
	c := RolledOut(def)
	def.Status.RollingOutAgain = wasGood && !brokeAny && c != nil && !isComplete(c)
}

func isComplete(rolledOut *metav1.Condition) bool {
	return rolledOut.Status == metav1.ConditionTrue || rolledOut.Reason == cozyv1.RolloutReasonFluxTooOld
}
