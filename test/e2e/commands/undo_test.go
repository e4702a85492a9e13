package commands

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/history"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// saved returns the generations in the definition's history.
func (f fixture) saved() string {
	return env.Kubectl(f, "get", "controllerrevisions", "-n", home, "-l", history.DefinitionLabel+"="+string(f.def.UID),
		"--sort-by=.revision", "-o", "jsonpath={.items[*].revision}")
}

func TestFiveFormsAreKeptAndGoWithTheirDefinition(t *testing.T) {
	t.Parallel()
	f := define(t, "Album")
	f.refusesUndo("no good form")
	for i := range 6 {
		f.rollOut(func() { f.def.Spec.Release.Labels = map[string]string{"edit": fmt.Sprint(i)} })
	}
	same(t, f.saved(), "2 3 4 5 6")

	env.Apply(t, home, fmt.Sprintf(`{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: later, labels: {%s: %s}}, revision: 99, data: {format: 2}}`,
		history.DefinitionLabel, f.def.UID))
	f.refusesUndo("has format 2", "newer chandler")
	env.Kubectl(t, "delete", "-n", home, "controllerrevision/later")

	env.Kubectl(t, "delete", "applicationdefinition", f.def.Name)
	testenv.Eventually(t, func() error {
		if left := f.saved(); left != "" {
			return fmt.Errorf("generations %s are left", left)
		}
		return nil
	})
}

func TestUndoRefusesToStrandStoredValues(t *testing.T) {
	t.Parallel()
	f := define(t, "Atlas")
	f.order("one", "{}").WaitReady(t)
	f.rollOut(func() {
		f.def.Spec.Application.Versions = []cozyv1.Version{{Name: "v1alpha1", Served: true}, {Name: "v1", Served: true, Storage: true}}
	})
	f.refusesUndo("lacks API version v1,", "1 application(s)")
}

func TestUndoOfARefusedEdit(t *testing.T) {
	t.Parallel()
	f := define(t, "Manual")
	f.rollOut(func() { f.def.Spec.Release.Chart.Version = "1.1.0" })
	f.edit(func() { f.def.Spec.Application.ShortNames = []string{"postgres"} })
	mentions(t, f.rollout("status").Fails(t), "generation 3", "is refused", "is taken")
	mentions(t, f.rollout("undo").OK(t), "the form of generation 2", "Accepted as generation 4")
	same(t, f.field("{.spec.release.chart.version}{.spec.application.shortNames}"), "1.1.0")

	f.rollout("status").OK(t)
	f.edit(func() { f.def.Annotations = map[string]string{cozyv1.InstallTimeoutAnnotation: "soon"} })
	kinds.Await(t, env, f.def, cozyv1.ConditionAccepted, metav1.ConditionFalse)
	mentions(t, f.rollout("undo").OK(t), "Accepted as generation 4")
}

func TestUndoOfAnAnnotationKeepsTheChart(t *testing.T) {
	t.Parallel()
	f := define(t, "Memoir")
	f.rollOut(func() { f.def.Spec.Release.Chart.Version = "1.1.0" })
	for _, timeout := range []string{"1m", "2m", "1m", "3m"} {
		f.rollout("status").OK(t)
		f.edit(func() { f.def.Annotations = map[string]string{cozyv1.UpgradeTimeoutAnnotation: timeout} })
	}
	f.rollout("undo").OK(t)
	same(t, f.field("{.spec.release.chart.version}{.spec.release.chart.allowedVersions} {.metadata.annotations.*}"), "1.1.0 1m")
}

func TestUndoToARangeKeepsTheVersionThatItRan(t *testing.T) {
	t.Parallel()
	f := define(t, "Almanac")
	f.rollOut(func() { f.def.Spec.Release.Chart.Version = "1.0.x" })
	f.order("one", "{}").WaitReady(t)
	f.rollOut(func() { f.def.Spec.Release.Chart.Version = "1.0.0" })
	f.rollout("undo").OK(t)
	same(t, f.field("{.spec.release.chart.version}{.spec.release.chart.allowedVersions}"), "1.0.x")
}

func TestUndoReportsARefusal(t *testing.T) {
	t.Parallel()
	f := define(t, "Novel")
	f.rollOut(func() { f.def.Spec.Application.ShortNames = []string{"book"} })
	f.rollOut(func() { f.def.Spec.Application.ShortNames = nil })
	rival := kinds.New(t, "Book", "")
	kinds.Define(t, env, rival)
	mentions(t, f.rollout("undo").Fails(t), "refuses the restored form of novel", "still serves generation 3", `is taken by definition "book"`)
}

func TestUndoLeavesASwitchOfChartsToBeAcknowledged(t *testing.T) {
	t.Parallel()
	f := define(t, "Script")
	f.rollOut(func() { f.def.Spec.Release.Chart.Name = "other" })
	source := f.def.Spec.Release.Chart.SourceRef.Name
	mentions(t, f.rollout("undo").OK(t), cozyv1.SwitchChartAnnotation+"=HelmRepository/default/"+source+"/script")
	same(t, f.field("{.spec.release.chart.name}{.spec.release.chart.allowedVersions}{.metadata.annotations}"), "script")

	f.edit(func() { f.def.Annotations = map[string]string{cozyv1.ManagedByAnnotation: "config"} })
	f.refusesUndo("config file", "edit that file")
}
