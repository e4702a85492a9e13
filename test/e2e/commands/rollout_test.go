package commands

import (
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/history"
)

func TestAHaltedRolloutIsResumedAndUndone(t *testing.T) {
	t.Parallel()
	f := define(t, "Ledger")
	frail := f.order("frail", "{}").WaitReady(t)
	f.edit(func() { f.def.Spec.Release.Chart.Version = "2.0.0" })
	mentions(t, f.rollout("status").Fails(t), "generation 2", "is halted", "1 failed", f.namespace, "frail")
	mentions(t, env.ChandlerCmd("check").Run(t).Stdout, "problem  the rollout of definition ledger is halted", "chandler rollout undo ledger")

	mentions(t, f.rollout("resume").OK(t), "tolerates the 1 failure")
	same(t, f.field(`{.metadata.annotations.chandler\.io/tolerated-failures}`), "2/1")
	mentions(t, f.rollout("status").Fails(t), "has failures", "frail")

	f.rollout("pause").OK(t)
	mentions(t, f.rollout("undo", "--dry-run").OK(t), "would return", "version 1.0.0", "2.0.0 is excluded", "lifts the pause")
	same(t, f.field("{.metadata.generation}"), "2")
	mentions(t, f.rollout("undo").OK(t), "Accepted as generation 3")
	same(t, f.field("{.spec.release.chart.version} {.spec.release.chart.allowedVersions} {.metadata.annotations}"), "1.0.0 !=2.0.0 ")
	mentions(t, f.rollout("status").OK(t), "Rolled out generation 3", "1 of 1 updated")
	frail.Wait(t, runs("1.0.0"))

	f.refusesUndo("no good form", "equals the present one")
}

func TestChangesOfWhoMayOrderAreNeitherSavedNorUndone(t *testing.T) {
	t.Parallel()
	f := define(t, "Menu")
	f.rollout("status").OK(t)
	f.edit(func() { f.def.Spec.Release.Chart.Version = "1.1.0" })
	for i := range history.Limit + 1 {
		f.rollout("status").OK(t)
		f.edit(func() {
			f.def.Spec.OfferedTo = &metav1.LabelSelector{MatchLabels: map[string]string{"plan": strconv.Itoa(i)}}
		})
	}
	f.rollout("undo").OK(t)
	same(t, f.field("{.spec.release.chart.version} {.spec.offeredTo.matchLabels.plan}"), "1.0.0 "+strconv.Itoa(history.Limit))
}

func TestAPausedRolloutIsWaitedFor(t *testing.T) {
	t.Parallel()
	f := define(t, "Diary")
	app := f.order("one", "{}").WaitReady(t)
	mentions(t, f.rollout("resume").OK(t), "neither paused nor halted")
	mentions(t, env.Chandler(t, "rollout", "pause", "Diarys.apps.cozystack.io"), "Paused")
	f.edit(func() { f.def.Spec.Release.Chart.Version = "1.1.0" })
	f.awaitReason(cozyv1.RolloutReasonPaused)
	mentions(t, f.rollout("status", "--watch=false").OK(t), "Paused", "0 of 1 updated", "chandler rollout resume diary")
	mentions(t, f.rollout("status", "--timeout=1s").Fails(t), "timed out after 1s")

	omits(t, f.rollout("resume").OK(t), "tolerates")
	mentions(t, f.rollout("status").OK(t), "Rolled out generation 2")
	app.Wait(t, runs("1.1.0"))
}

func TestMistakesInRolloutCommands(t *testing.T) {
	t.Parallel()
	mentions(t, env.ChandlerCmd("rollout", "status", "gadget").Fails(t), `no application kind "gadget"`, "postgres")
	mentions(t, env.ChandlerCmd("rollout", "unod", "postgres").Fails(t), "unknown command")
	mentions(t, env.ChandlerCmd("rollout", "pause", "postgres", "--as=someone").Fails(t), "the platform's administrator")
}
