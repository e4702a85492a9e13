//go:build long

package undo

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestAFailureToSaveIsReportedAndHoldsNoEditForLong(t *testing.T) {
	const home = "chandler-system"
	env := testenv.Start(t, testenv.Options{Without: []string{layout.Console, layout.VictoriaMetrics, layout.KWOK, layout.Scheduler}})
	def := kinds.New(t, "Memo", "")
	kinds.Define(t, env, def)
	kinds.Await(t, env, def, cozyv1.ConditionRolledOut, metav1.ConditionTrue)
	rollOut := func(version string) {
		kinds.Edit(t, env, def, func() { def.Spec.Release.Chart.Version = version })
		kinds.Await(t, env, def, cozyv1.ConditionRolledOut, metav1.ConditionTrue)
	}
	setVerbs := func(verbs, mayCreate string) {
		env.Kubectl(t, "patch", "-n", home, "role/chandler-controller-history", "--type=json", "-p", `[{"op": "replace", "path": "/rules/0/verbs", "value": `+verbs+`}]`)
		ask := env.KubectlCmd("auth", "can-i", "create", "controllerrevisions", "-n", home, "--as=system:serviceaccount:"+home+":chandler-controller")
		testenv.Eventually(t, func() error { return testenv.Lacking(ask.Run(t).Stdout, mayCreate) })
	}

	setVerbs(`["list"]`, "no")
	rollOut("1.1.0")
	env.AwaitEvents(t, def, "HistoryNotSaved")
	kinds.Check(t, testenv.Lacking(env.ChandlerCmd("rollout", "undo", "memo").Run(t).Stdout, "warning: Generation 1 could not be saved", "forbidden"))
	kinds.Check(t, testenv.Lacking(env.ChandlerCmd("check").Run(t).Stdout, "warning  definition memo has a gap in its history"))

	setVerbs(`["list", "create", "delete"]`, "yes")
	rollOut("2.0.0")
	if said := env.Chandler(t, "rollout", "undo", "memo"); !strings.Contains(said, "the form of generation 2") || strings.Contains(said, "warning") {
		t.Errorf("once saving works again, undo says:\n%s", said)
	}
}
