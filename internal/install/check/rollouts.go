package check

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/catalog"
	"github.com/chandler-io/chandler/internal/definition/chartversion"
	"github.com/chandler-io/chandler/internal/history"
)

// judgeRollout finds what keeps an accepted definition from its releases, or from being undone.
func judgeRollout(def *cozyv1.ApplicationDefinition) (found Findings) {
	rolledOut := cmp.Or(history.RolledOut(def), &metav1.Condition{})
	counts := cmp.Or(def.Status.Rollout, &cozyv1.Rollout{})
	remedy := fmt.Sprintf("see the causes with chandler status %s -A --broken, then go back with chandler rollout undo %s", def.Spec.Application.Plural, def.Name)
	switch {
	case rolledOut.Reason == cozyv1.RolloutReasonHalted:
		found.add(Problem, remedy+", or on with chandler rollout resume "+def.Name, "the rollout of definition %s is halted: %s", def.Name, rolledOut.Message)
	case counts.Failed > 0:
		found.add(Warning, remedy, "the rollout of definition %s has broken %d application(s): %s", def.Name, counts.Failed, rolledOut.Message)
	case rolledOut.Reason == cozyv1.RolloutReasonFailed:
		found.add(Warning, "mend that, then run chandler rollout status "+def.Name, "definition %s is not rolled out: %s", def.Name, rolledOut.Message)
	case counts.Held > 0:
		found.add(Warning, "see kubectl describe applicationdefinition "+def.Name, "definition %s has %d release(s) held on another chart", def.Name, counts.Held)
	case rolledOut.Reason == cozyv1.RolloutReasonFluxTooOld:
		found.add(Warning, "", "definition %s is not rolled out: %s", def.Name, rolledOut.Message)
	}
	if lost := meta.FindStatusCondition(def.Status.Conditions, history.ConditionSaved); lost != nil {
		found.add(Warning, "let the controller create ControllerRevisions in its namespace; this warning ends when the next edit saves one",
			"definition %s has a gap in its history: %s", def.Name, lost.Message)
	}
	return found
}

// judgeRange finds a definition whose applications would all follow the next version of a catalog chart at once.
func judgeRange(def *cozyv1.ApplicationDefinition, namespace string) (found Findings) {
	chart := def.Spec.Release.Chart
	if chart != nil && chart.SourceRef.Name == catalog.RepositoryName && chart.SourceRef.Namespace == namespace && !chartversion.IsExact(chart.Version) {
		found.add(Warning, "name an exact release.chart.version with kubectl edit applicationdefinition "+def.Name,
			"definition %s follows the range %q of a catalog chart, so an upgrade of Chandler can restart all its applications at once", def.Name, chart.Version)
	}
	return found
}
