package rollout

import (
	"context"
	"slices"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
)

// isNewGeneration reports whether no pass has stored anything about a definition's accepted generation.
func isNewGeneration(def *cozyv1.ApplicationDefinition) bool {
	seen := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionRolledOut)
	return seen == nil || seen.ObservedGeneration != def.Status.Accepted.Generation
}

// deletedFailures returns the applications that this rollout has broken and that are gone, for as long as it has
// others to break.
func deletedFailures(def *cozyv1.ApplicationDefinition, members []*member) []string {
	if len(def.Status.FailedApplications) == 0 || isNewGeneration(def) || !slices.ContainsFunc(members, func(m *member) bool { return m.outdated }) {
		return nil
	}
	gone := sets.New(def.Status.FailedApplications...)
	began := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionRolledOut).LastTransitionTime
	for _, m := range members {
		// One that was ordered since, under the same name, is another.
		if release.HasMark(m.hr) || m.hr.CreationTimestamp.Before(&began) {
			gone.Delete(m.name())
		}
	}
	return sets.List(gone)
}

// forgive drops the failures that the last generation's rollout went on past. To the next they are just applications that
// were already broken. Those that it halted on still count, and are the first to get the next change.
func (r *reconciler) forgive(ctx context.Context, def *cozyv1.ApplicationDefinition, members []*member) error {
	seen := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionRolledOut)
	if seen == nil || !isNewGeneration(def) || seen.Reason == cozyv1.RolloutReasonHalted {
		return nil
	}
	for _, m := range members {
		if m.outcome != release.Failed || !slices.Contains(def.Status.FailedApplications, m.name()) {
			continue
		}
		next := m.hr.DeepCopy()
		if err := release.Mark(m.hr, next, false, time.Now()); err != nil {
			return err
		}
		if _, err := r.patch(ctx, m.hr, next); client.IgnoreNotFound(err) != nil {
			return err
		}
		m.note(nil)
		m.outcome, m.resting = release.Settled, true
	}
	return nil
}
