package rollout

import (
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/events"
)

// stage is where a rollout stands: the reason of the RolledOut condition, for one generation of the definition.
type stage struct {
	reason     string
	generation int64
}

func stageOf(c *metav1.Condition) stage {
	if c == nil {
		return stage{}
	}
	return stage{reason: c.Reason, generation: c.ObservedGeneration}
}

// advance returns the stage to remember after a pass has found now, and whether that calls for an Event.
func (last stage) advance(now stage) (next stage, news bool) {
	switch {
	case now == last:
		return now, false
	case now.reason == cozyv1.RolloutReasonComplete:
		// A new kind, or an edit that touches no release, has had no rollout.
		return now, last.reason != "" && last.reason != cozyv1.RolloutReasonComplete
	case now.reason == cozyv1.RolloutReasonProgressing && last == stage{cozyv1.RolloutReasonFailed, now.generation}:
		// A release that is tried again does not start another rollout.
		return last, false
	}
	return now, true
}

// announce records an Event if a pass has found the rollout at a new stage. Call it before the status is changed.
//
// The last stage is kept in memory, because a short rollout can end before its start has been stored. The
// stored condition stands in for it after a restart.
func (r *reconciler) announce(def *cozyv1.ApplicationDefinition, p progress) {
	last, known := r.stages[def.Name]
	if !known {
		last = stageOf(apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionRolledOut))
	}
	condition := p.condition(def.Served())
	next, news := last.advance(stageOf(&condition))
	r.stages[def.Name] = next
	if !news {
		return
	}
	switch condition.Reason {
	case cozyv1.RolloutReasonProgressing:
		r.events.Record(def, events.RolloutStarted, "Updating %d of %d release(s) to generation %d.", max(p.outdated, int(p.Updating)), p.Total, next.generation)
	case cozyv1.RolloutReasonFailed:
		// The condition's message names a tenant's release, which an Event must not.
		r.events.Record(def, events.RolloutFailing, "%d release(s) cannot be updated. The %s condition says why.", p.unwritable+int(p.Failed), condition.Type)
	case cozyv1.RolloutReasonHalted:
		r.events.Record(def, events.RolloutHalted, "%d upgrade(s) failed. The %s condition names them.", p.Failed, condition.Type)
	case cozyv1.RolloutReasonPaused:
		r.events.Record(def, events.RolloutPaused, "%s", condition.Message)
	case cozyv1.RolloutReasonComplete:
		r.events.Record(def, events.RolloutFinished, "%s", condition.Message)
	default:
		r.events.Record(def, events.RolloutBlocked, "%s", condition.Message)
	}
}
