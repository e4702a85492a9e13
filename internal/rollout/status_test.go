package rollout

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

func TestStanding(t *testing.T) {
	type def = cozyv1.ApplicationDefinition
	annotate := func(key, value string) func(*def) {
		return func(d *def) { d.Annotations = map[string]string{key: value} }
	}
	const waiting = "Waiting for the controller"
	for _, c := range []struct {
		reason string
		change func(*def)
		want   standing
	}{
		{"Complete", nil, standing{succeeded, "Rolled out generation 2"}},
		{"FluxTooOld", nil, standing{succeeded, "the message"}},
		{"Progressing", nil, standing{underWay, "3 of 5 updated, 1 failed"}},
		{"Halted", nil, standing{failed, "the message"}},
		{"Failed", nil, standing{failed, "the message"}},
		{cozyv1.RolloutReasonHeld, nil, standing{failed, "the message"}},
		{"Paused", annotate(cozyv1.RolloutAnnotation, cozyv1.RolloutPaused), standing{underWay, "rollout resume"}},
		{"Paused", nil, standing{underWay, waiting}},
		{"Halted", annotate(cozyv1.ToleratedFailuresAnnotation, "2/1"), standing{underWay, waiting}},
		{"Halted", annotate(cozyv1.ToleratedFailuresAnnotation, "1/1"), standing{failed, "halted"}},
		{"Complete", annotate(cozyv1.InstallTimeoutAnnotation, "1h"), standing{underWay, waiting}},
		{"Complete", func(d *def) { d.Generation = 3 }, standing{underWay, waiting}},
		{"Halted", func(d *def) { d.Generation, d.Status.Accepted.Generation = 3, 3 }, standing{underWay, waiting}},
		{"Complete", func(d *def) { d.Status = cozyv1.ApplicationDefinitionStatus{} }, standing{underWay, waiting}},
		{"Complete", func(d *def) { d.Status.Conditions[0].Status = metav1.ConditionFalse }, standing{failed, "refused"}},
	} {
		d := &def{ObjectMeta: metav1.ObjectMeta{Name: "db", Generation: 2}, Status: cozyv1.ApplicationDefinitionStatus{
			Accepted: form("db", "1.0.0", ""),
			Rollout:  &cozyv1.Rollout{Total: 5, Updated: 3, Failed: 1},
			Conditions: []metav1.Condition{
				{Type: cozyv1.ConditionAccepted, Status: metav1.ConditionTrue, ObservedGeneration: 2},
				{Type: cozyv1.ConditionRolledOut, Reason: c.reason, Message: "the message", ObservedGeneration: 2},
			},
		}}
		d.Spec, d.Status.Accepted.Generation = d.Status.Accepted.Spec, 2
		if c.change != nil {
			c.change(d)
		}
		if got := standingOf(d); got.outcome != c.want.outcome || !strings.Contains(got.text, c.want.text) {
			t.Errorf("%s with %v: got %+v, want %+v", c.reason, d.Annotations, got, c.want)
		}
	}
}
