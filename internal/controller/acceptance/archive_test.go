package acceptance

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/history"
)

// Each step is the accepted generation, the generation of the RolledOut condition, and its reason.
func TestWhichFormsAreGood(t *testing.T) {
	for steps, want := range map[string]bool{
		"1 1 Complete":                              true,
		"1 1 FluxTooOld":                            true,
		"1 1 Progressing":                           false,
		"1 1 Complete, 2 1 Complete":                false,
		"1 1 Complete, 2 2 Progressing":             false,
		"1 1 Complete, 1 1 Progressing":             true,
		"1 1 Complete, 1 1 Halted":                  false,
		"1 1 Complete, 1 1 Halted, 1 1 Progressing": false,
	} {
		a, def := newArchive(history.Store{}), &cozyv1.ApplicationDefinition{}
		for step := range strings.SplitSeq(steps, ", ") {
			accepted, c := &cozyv1.AcceptedDefinition{}, metav1.Condition{Type: cozyv1.ConditionRolledOut, Status: metav1.ConditionFalse}
			if _, err := fmt.Sscan(step, &accepted.Generation, &c.ObservedGeneration, &c.Reason); err != nil {
				t.Fatal(err)
			}
			if c.Reason == cozyv1.RolloutReasonComplete {
				c.Status = metav1.ConditionTrue
			}
			def.Status = cozyv1.ApplicationDefinitionStatus{Accepted: accepted, Conditions: []metav1.Condition{c}}
			a.observe(def)
		}
		if got := a.goodForm(def) != nil; got != want {
			t.Errorf("%s: got %t", steps, got)
		}
	}
}
