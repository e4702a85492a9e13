package readiness

import (
	"testing"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/release/cause"
)

func TestVerdict(t *testing.T) {
	set := func(stage objects.Stage) []lag {
		return []lag{{item{Ref: objects.Ref{Kind: unique.Make(objects.StatefulSet)}}, objects.State{Stage: stage}}}
	}
	hold, short := &metav1.Condition{Status: "True"}, &metav1.Condition{Status: "False"}
	for name, c := range map[string]struct {
		evidence
		want string
	}{
		"starting":                         {evidence{lags: set(objects.Down)}, "Progressing"},
		"half upgraded, and serving":       {evidence{lags: set(objects.Behind), monitors: hold}, "Progressing"},
		"half upgraded for too long":       {evidence{lags: set(objects.Behind), monitors: hold, overdue: true}, "TooFewReplicas"},
		"an operator has yet to make pods": {evidence{monitors: short}, "Progressing"},
		"the last pod has gone":            {evidence{settled: true, lags: set(objects.Down), monitors: hold}, "TooFewReplicas"},
		"a monitor is short":               {evidence{settled: true, monitors: short}, "TooFewReplicas"},
		"a pod moves, and monitors hold":   {evidence{settled: true, lags: set(objects.Behind), monitors: hold, age: time.Hour}, "Up"},
		"a pod moves, with no monitor":     {evidence{settled: true, lags: set(objects.Behind), age: time.Second}, "Up"},
		"it does not arrive":               {evidence{settled: true, lags: set(objects.Behind), age: time.Minute}, "TooFewReplicas"},
		"it crashes":                       {evidence{settled: true, lags: set(objects.Behind), monitors: hold, found: cause.Cause{Reason: "Crashing"}}, "Crashing"},
		"a loss explains a crash":          {evidence{settled: true, lags: set(objects.Missing), found: cause.Cause{Reason: "Crashing"}}, "ObjectMissing"},
	} {
		if got := c.verdict(release.Verdict{Cause: cause.Cause{Reason: "Up"}}); got.Reason != c.want {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}
