package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/history"
)

// Status reports where the rollout stands and, if watch is set, each change until its end. It returns an error if
// the rollout has ended badly, or cannot go on without a decision. A timeout of zero is none.
func (r *Rollout) Status(ctx context.Context, watch bool, timeout time.Duration) error {
	ctx, cancel := limit(ctx, timeout)
	defer cancel()
	var last standing
	err := r.until(ctx, func() bool {
		now := standingOf(r.def)
		if now != last && now.outcome != failed {
			r.say("%s", now.text)
		}
		last = now
		return now.outcome != underWay || !watch
	})
	switch {
	case err != nil:
		return fmt.Errorf("following the rollout of %s: %w", r.def.Name, err)
	case last.outcome == failed:
		return errors.New(last.text)
	}
	return nil
}

// Progress is where the rollout of a definition stands.
type Progress struct {
	// Done is set once it has succeeded, and Stuck if it has ended badly or cannot go on without a decision.
	Done, Stuck, Paused bool
	// Text says so in a sentence, with the next step.
	Text   string
	Counts cozyv1.Rollout
	// Broken names some of the applications that it has broken, as NAMESPACE/NAME.
	Broken []string
}

// ProgressOf reads a definition as Status does.
func ProgressOf(def *cozyv1.ApplicationDefinition) Progress {
	now := standingOf(def)
	return Progress{
		Done: now.outcome == succeeded, Stuck: now.outcome == failed, Paused: isPaused(def),
		Text: now.text, Counts: *countsOf(def), Broken: def.Status.FailedApplications,
	}
}

type outcome int

const (
	underWay outcome = iota
	succeeded
	failed
)

// standing is where a rollout stands.
type standing struct {
	outcome outcome
	text    string
}

func stand(o outcome, format string, args ...any) standing {
	return standing{o, fmt.Sprintf(format, args...)}
}

// standingOf judges a definition as it is now. What its status says of an earlier one is not repeated.
func standingOf(def *cozyv1.ApplicationDefinition) standing {
	if refusal := refusalOf(def); refusal != nil {
		return stand(failed, "generation %d of definition %s is refused, and so is not rolled out: %s", def.Generation, def.Name, refusal.Message)
	}
	c := history.RolledOut(def)
	if !isAccepted(def) || c == nil || isOvertaken(def, c) {
		return stand(underWay, "Waiting for the controller to act on generation %d of %s.", def.Generation, def.Name)
	}
	subject := fmt.Sprintf("generation %d of %s", def.Generation, def.Name)
	counts := describeCounts(countsOf(def))
	switch c.Reason {
	case cozyv1.RolloutReasonComplete:
		return stand(succeeded, "Rolled out %s: %s.", subject, counts)
	case cozyv1.RolloutReasonFluxTooOld:
		return stand(succeeded, "Rolled out %s as far as Flux allows: %s. %s", subject, counts, c.Message)
	case cozyv1.RolloutReasonHalted:
		return stand(failed, "the rollout of %s is halted (%s): %s %s", subject, counts, c.Message, causesHint(def))
	case cozyv1.RolloutReasonFailed:
		return stand(failed, "the rollout of %s has failures (%s): %s %s", subject, counts, c.Message, causesHint(def))
	case cozyv1.RolloutReasonHeld:
		return stand(failed, "the rollout of %s is held (%s): %s", subject, counts, c.Message)
	case cozyv1.RolloutReasonPaused:
		return stand(underWay, "Paused at %s: %s. To go on, run chandler rollout resume %s", subject, counts, def.Name)
	}
	return stand(underWay, "Rolling out %s: %s.", subject, counts)
}

// causesHint says where to read why applications have failed, if any have.
func causesHint(def *cozyv1.ApplicationDefinition) string {
	if countsOf(def).Failed == 0 {
		return ""
	}
	return fmt.Sprintf("For the causes, run chandler status %s -A --broken", def.Spec.Application.Plural)
}

// refusalOf returns the Accepted condition if it refuses the present generation, or else nil.
func refusalOf(def *cozyv1.ApplicationDefinition) *metav1.Condition {
	c := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionAccepted)
	if c == nil || c.ObservedGeneration != def.Generation || c.Status != metav1.ConditionFalse {
		return nil
	}
	return c
}

// isAccepted reports whether the definition is served as it is now. An edit of annotations moves no generation.
func isAccepted(def *cozyv1.ApplicationDefinition) bool {
	accepted := def.Status.Accepted
	return accepted != nil && accepted.Generation == def.Generation && maps.Equal(accepted.Annotations, definition.ReleaseAnnotations(def))
}

// isOvertaken reports whether an annotation has ended what the RolledOut condition still waits for.
func isOvertaken(def *cozyv1.ApplicationDefinition, c *metav1.Condition) bool {
	switch c.Reason {
	case cozyv1.RolloutReasonPaused:
		return !isPaused(def)
	case cozyv1.RolloutReasonHalted:
		return def.Annotations[cozyv1.ToleratedFailuresAnnotation] == toleration(def)
	case cozyv1.RolloutReasonHeld:
		return isSwitchAcknowledged(def)
	}
	return false
}

func countsOf(def *cozyv1.ApplicationDefinition) *cozyv1.Rollout {
	return cmp.Or(def.Status.Rollout, &cozyv1.Rollout{})
}

func describeCounts(counts *cozyv1.Rollout) string {
	text := fmt.Sprintf("%d of %d updated", counts.Updated, counts.Total)
	add := func(count int32, state string) {
		if count > 0 {
			text += fmt.Sprintf(", %d %s", count, state)
		}
	}
	add(counts.Updating, "updating")
	add(counts.Failed, "failed")
	add(counts.Pinned, "pinned")
	add(counts.Held, "held")
	return text
}
