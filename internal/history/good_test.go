package history

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// Each step is the accepted generation, the generation of the RolledOut condition, its reason, and those of any failures.
func TestWhichFormsAreGood(t *testing.T) {
	for _, c := range []struct {
		steps string
		good  bool
	}{
		{"1 1 Complete", true},
		{"1 1 FluxTooOld", true},
		{"1 1 Progressing", false},
		{"1 1 Halted ChartUnavailable", false},
		{"1 1 Complete, 2 1 Complete", false},
		{"1 1 Complete, 2 2 Progressing", false},
		{"1 1 Complete, 1 1 Progressing", true},
		{"1 1 Complete, 1 1 Failed, 1 1 Paused", true},
		{"1 1 Complete, 1 1 Halted ChartUnavailable, 1 1 Progressing", true},
		{"1 1 Complete, 1 1 Halted ChartUnavailable Crashing", false},
		{"1 1 Complete, 1 1 Progressing Crashing", false},
		{"1 1 Complete, 1 1 Halted Crashing, 1 1 Progressing", false},
		{"1 1 Complete, 1 1 Progressing, 2 1 Progressing", false},
		{"1 1 Complete, 1 1 Progressing, 2 2 Progressing", false},
	} {
		def := &cozyv1.ApplicationDefinition{}
		for step := range strings.SplitSeq(c.steps, ", ") {
			accepted, rolledOut := &cozyv1.AcceptedDefinition{}, metav1.Condition{Type: cozyv1.ConditionRolledOut, Status: metav1.ConditionFalse}
			if _, err := fmt.Sscan(step, &accepted.Generation, &rolledOut.ObservedGeneration, &rolledOut.Reason); err != nil {
				t.Fatal(err)
			}
			if rolledOut.Reason == cozyv1.RolloutReasonComplete {
				rolledOut.Status = metav1.ConditionTrue
			}
			def.Status.Accepted = accepted
			wasGood := IsGood(def)
			def.Status.Conditions = []metav1.Condition{rolledOut}
			NotePass(def, wasGood, strings.Fields(step)[3:])
		}
		if got := IsGood(def); got != c.good {
			t.Errorf("%s: got %t", c.steps, got)
		}
	}
}
