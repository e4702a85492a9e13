//go:build long

// Package undo tests the history of definitions through an upgrade of Chandler, and when it cannot be saved.
package undo

import (
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestTheCatalogOfAnUpgradeIsUndoneAndStaysSo(t *testing.T) {
	options := testenv.Options{Dir: t.TempDir(), Without: []string{layout.Console, layout.VictoriaMetrics}}
	env := testenv.StartReleased(t, options)
	app := apps.Order(t, env, "Redis", "tenant-root", "cache", "{}").WaitReady(t)
	def := &cozyv1.ApplicationDefinition{ObjectMeta: metav1.ObjectMeta{Name: "redis"}}
	kinds.Await(t, env, def, cozyv1.ConditionRolledOut, metav1.ConditionTrue)
	released, err := app.Get(t)
	kinds.Check(t, err)
	kinds.Check(t, env.Signal(syscall.SIGTERM))

	env = testenv.Start(t, options)
	app.Env = env
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.Chandler(t, "rollout", "status", "redis", "--timeout=2m"), "Rolled out generation 2")
	})
	said := env.Chandler(t, "rollout", "undo", "redis")
	t.Log(said)
	kinds.Check(t, testenv.Lacking(said, "the form of generation 1", "is excluded", "until an upgrade of Chandler"))

	env.Restart(t, layout.Controller)
	app.Wait(t, func(got *appsv1.Application) error {
		return testenv.Lacking(string(got.Status.Phase)+" "+got.Status.Version, "Ready "+released.Status.Version)
	})
	kinds.Check(t, testenv.Lacking(env.Chandler(t, "rollout", "status", "redis", "--timeout=2m"), "Rolled out generation 3"))
}

// An upgrade of Chandler rolls an unchanged definition out again, since it gives releases other settings.
func TestAFormStaysGoodThroughASecondRolloutAndARestart(t *testing.T) {
	options := testenv.Options{Dir: t.TempDir(), Without: []string{layout.Console, layout.VictoriaMetrics, layout.KWOK, layout.Scheduler}}
	env, def := testenv.StartReleased(t, options), kinds.New(t, "Memo", "")
	def.Annotations = map[string]string{cozyv1.RolloutAnnotation: cozyv1.RolloutPaused}
	kinds.Define(t, env, def)
	apps.Order(t, env, "Memo", "default", "a", "{}")
	kinds.Await(t, env, def, cozyv1.ConditionRolledOut, metav1.ConditionTrue)
	kinds.Check(t, env.Signal(syscall.SIGTERM))

	env = testenv.Start(t, options)
	kinds.Await(t, env, def, cozyv1.ConditionRolledOut, metav1.ConditionFalse)
	env.Restart(t, layout.Controller)
	kinds.Edit(t, env, def, func() { def.Spec.Release.Chart.Version = "2.0.0" })
	kinds.Check(t, testenv.Lacking(env.Chandler(t, "rollout", "undo", "memo"), "the form of generation 1"))
}
