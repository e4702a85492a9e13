package rollout

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/history"
)

// Pause keeps further upgrades from starting.
func (r *Rollout) Pause(ctx context.Context) error {
	if isPaused(r.def) {
		r.say("The rollout of %s is paused already.", r.def.Name)
		return nil
	}
	next := r.def.DeepCopy()
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, cozyv1.RolloutAnnotation, cozyv1.RolloutPaused)
	if err := r.client.Patch(ctx, next, client.MergeFrom(r.def)); err != nil {
		return fmt.Errorf("pausing the rollout of %s: %w", r.def.Name, err)
	}
	r.say("Paused the rollout of %s. Upgrades that have begun go on, and new or edited applications still get the present definition.", r.def.Name)
	return nil
}

// Resume lifts a pause. If the rollout is halted, it also leaves the present failures out of the count that halts it.
func (r *Rollout) Resume(ctx context.Context) error {
	c := history.RolledOut(r.def)
	halted := c != nil && c.Reason == cozyv1.RolloutReasonHalted
	if !halted && !isPaused(r.def) {
		r.say("The rollout of %s is neither paused nor halted.", r.def.Name)
		return nil
	}
	next := r.def.DeepCopy()
	delete(next.Annotations, cozyv1.RolloutAnnotation)
	if halted {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, cozyv1.ToleratedFailuresAnnotation, toleration(r.def))
	}
	if err := r.client.Patch(ctx, next, client.MergeFrom(r.def)); err != nil {
		return fmt.Errorf("resuming the rollout of %s: %w", r.def.Name, err)
	}
	r.say("Resumed the rollout of %s.", r.def.Name)
	if halted {
		r.say("It was halted, and now tolerates the %d failure(s) so far. Those applications stay broken, and further failures can halt it again.", countsOf(r.def).Failed)
	}
	return nil
}

func isPaused(def *cozyv1.ApplicationDefinition) bool {
	return def.Annotations[cozyv1.RolloutAnnotation] == cozyv1.RolloutPaused
}

// toleration returns the value of the annotation that tolerates all present failures of an accepted definition.
func toleration(def *cozyv1.ApplicationDefinition) string {
	return fmt.Sprintf("%d/%d", def.Status.Accepted.Generation, countsOf(def).Failed)
}
