package rollout

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

// stays fails unless the number of releases on a version stays as it is for several passes.
func (f *fleet) stays(version string, want int) {
	f.Helper()
	testenv.Consistently(f, 3*time.Second, func() error {
		if got := len(f.on(version)); got != want {
			return fmt.Errorf("%d releases are on %s, want %d", got, version, want)
		}
		return nil
	})
}

func (f *fleet) wantVersion(app apps.App, want string) {
	f.Helper()
	got, err := app.Get(f.T)
	if kinds.Check(f, err); got.Status.Version != want {
		f.Errorf("%s shows version %q, want %s", app.Name, got.Status.Version, want)
	}
}

// The pods of the new version stay pending until the test starts them.
func TestCanariesGoFirstAndThenAFewAtATime(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "Stepped", 5, cozyv1.RolloutPolicy{
		Canary: &metav1.LabelSelector{MatchLabels: map[string]string{"canary": "stepped"}}, MaxUnavailable: new(intstr.FromString("50%")),
	})
	canary := f.apps[3]
	env.Kubectl(t, "label", "namespace", canary.Namespace, "canary=stepped")
	f.upgradeTo("2.0.0", "hold: true")
	f.await("Progressing", cozyv1.Rollout{Total: 5, Updating: 1})
	f.stays("2.0.0", 1)
	f.wantVersion(canary, "1.0.0")

	f.start(canary)
	f.await("Progressing", cozyv1.Rollout{Total: 5, Updated: 1, Updating: 2})
	f.wantVersion(canary, "2.0.0")

	env.Kill(t, layout.Controller)
	env.WaitReady(t, layout.Controller)
	f.stays("2.0.0", 3)
	started := []apps.App{canary}
	for _, want := range []cozyv1.Rollout{{Total: 5, Updated: 3, Updating: 2}, {Total: 5, Updated: 5}} {
		for _, app := range f.on("2.0.0") {
			if !slices.Contains(started, app) {
				f.start(app)
				started = append(started, app)
			}
		}
		f.await(map[bool]string{true: "Progressing", false: "Complete"}[want.Updating > 0], want)
	}
}

func TestAFailedUpgradeHaltsTheRollout(t *testing.T) {
	for reason, line := range map[string]string{"Unschedulable": "cpu: 900k", "TemplateFailed": "refuse: broken"} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			f := newFleet(t, reason, 3, cozyv1.RolloutPolicy{})
			f.upgradeTo("2.0.0", line)
			message := f.await("Halted", cozyv1.Rollout{Total: 3, Failed: 1})
			f.stays("2.0.0", 1)
			failed := f.on("2.0.0")[0]
			kinds.Check(t, testenv.Lacking(message, fmt.Sprintf("%s/%s (%s)", failed.Namespace, failed.Name, reason), "rollout undo"))
			widget.Await(t, failed, appsv1.PhaseFailed, reason)
			f.wantVersion(failed, "1.0.0")
			env.AwaitEvents(t, f.Definition, "RolloutHalted")

			// An edit does not carry another application to the version that has failed.
			f.on("1.0.0")[0].Edit(t, "{replicas: 2}").WaitReady(t)
			f.stays("2.0.0", 1)

			f.upgradeTo("2.0.1", "")
			f.await("Complete", cozyv1.Rollout{Total: 3, Updated: 3})
			f.wantVersion(failed, "2.0.1")
		})
	}
}

func TestFailuresBelowTheLimitHoldNothingUp(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "Tolerant", 3, cozyv1.RolloutPolicy{MaxFailed: new(int32(2))})
	for _, app := range f.apps[1:] {
		app.Edit(t, "{cpu: 20m}").WaitReady(t)
	}
	f.upgradeTo("2.0.0", "cpu: 900k")
	kinds.Check(t, testenv.Lacking(f.await("Failed", cozyv1.Rollout{Total: 3, Updated: 2, Failed: 1}), "/a0 (Unschedulable)"))

	// To the next rollout, even a stricter one, it is an application that was already broken.
	f.Repository.Put(t, f.Chart(t, "2.0.1", "cpu: 900k"))
	kinds.Edit(t, env, f.Definition, func() { f.Definition.Spec.Release.Chart.Version, f.Definition.Spec.Rollout = "2.0.1", nil })
	f.await("Complete", cozyv1.Rollout{Total: 3, Updated: 3})
}

func TestEditingOrDeletingAFailedApplicationLiftsNoHalt(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "Latched", 2, cozyv1.RolloutPolicy{})
	f.upgradeTo("2.0.0", "refuse: broken")
	f.await("Halted", cozyv1.Rollout{Total: 2, Failed: 1})
	failed, spared := f.on("2.0.0")[0], f.on("1.0.0")
	failed.Edit(t, "{replicas: 2}")
	f.stays("2.0.0", 1)
	f.await("Halted", cozyv1.Rollout{Total: 2, Failed: 1})

	env.Chandler(t, "pause", "latched/"+failed.Name, "-n", failed.Namespace)
	f.stays("2.0.0", 1)
	f.await("Halted", cozyv1.Rollout{Total: 2, Failed: 1})

	failed.Delete(t)
	f.apps = spared
	kinds.Check(t, testenv.Lacking(f.await("Halted", cozyv1.Rollout{Total: 1, Failed: 1}), failed.Name+" (deleted since)"))
	f.stays("2.0.0", 0)

	t.Log("nor does a change of who may order")
	kinds.Edit(t, env, f.Definition, func() {
		f.Definition.Spec.OfferedTo = &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": failed.Namespace}}
	})
	f.await("Halted", cozyv1.Rollout{Total: 1, Failed: 1})
	f.stays("2.0.0", 0)
	f.Order(t, failed.Namespace, failed.Name, "{}")
	f.await("Halted", cozyv1.Rollout{Total: 2, Updated: 1, Failed: 1})
	f.stays("2.0.0", 0)
	env.Chandler(t, "rollout", "resume", "latched")
	widget.Await(t, spared[0], appsv1.PhaseFailed, "TemplateFailed")
}

func TestWhatWasBrokenOrSuspendedIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "Mixed", 3, cozyv1.RolloutPolicy{})
	f.apps = append(f.apps, f.Order(t, env.Namespace(t), "never", "{cpu: 900k}"))
	f.apps[0].Edit(t, "{cpu: 900k}") // the rollout starts before that has failed
	env.Kubectl(t, "patch", "-n", f.apps[1].Namespace, "helmrelease/"+f.apps[1].Release(), "--type=merge", "-p", `{"spec":{"suspend":true}}`)

	f.upgradeTo("2.0.0", "hold: true")
	f.await("Progressing", cozyv1.Rollout{Total: 4, Updating: 1})
	f.stays("2.0.0", 1)
	f.start(f.apps[2])
	f.await("Complete", cozyv1.Rollout{Total: 4, Updated: 4})
}

// Leaving a range gives each release a new generation first, in which Ready says only that a change is pending.
func TestARolloutPassesByWhatHasLostAVolume(t *testing.T) {
	t.Parallel()
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	f := newFleet(t, "Emptied", 2, cozyv1.RolloutPolicy{})
	kinds.Edit(t, env, f.Definition, func() { f.Definition.Spec.Release.Chart.Version = "1.x" })
	f.await("Complete", cozyv1.Rollout{Total: 2, Updated: 2})
	robbed := f.apps[0].Edit(t, "{extra: ["+claim+"]}").WaitReady(t)
	env.Kubectl(t, "delete", "-n", robbed.Namespace, "pvc/c")
	widget.Await(t, robbed, appsv1.PhaseDegraded, "ObjectMissing")

	f.upgradeTo("2.0.0", "")
	kinds.Check(t, testenv.Lacking(f.await("Failed", cozyv1.Rollout{Total: 2, Updated: 1}), robbed.Release(), "has been deleted"))
	f.stays("2.0.0", 1)
	if claims := env.Kubectl(t, "get", "-n", robbed.Namespace, "pvc", "-o", "name"); claims != "" {
		t.Errorf("an empty claim has been made: %s", claims)
	}
}

func TestLeavingARangeUpgradesNothingOutOfTurn(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "Ranged", 3, cozyv1.RolloutPolicy{MaxUnavailable: new(intstr.FromInt32(3))})
	kinds.Edit(t, env, f.Definition, func() { f.Definition.Spec.Release.Chart.Version = "1.x" })
	f.await("Complete", cozyv1.Rollout{Total: 3, Updated: 3})

	f.Repository.Put(t, f.Chart(t, "1.1.0", "hold: true"))
	conflicts := conflictAtVersionChanges(t, f.apps[2], 4)
	kinds.Edit(t, env, f.Definition, func() { f.Definition.Spec.Release.Chart.Version, f.Definition.Spec.Rollout = "1.1.0", nil })
	f.await("Progressing", cozyv1.Rollout{Total: 3, Updating: 1})
	if left := conflicts.Load(); left > 0 {
		t.Errorf("the rollout began while a release still followed the range, with %d conflicts to come", left)
	}
	f.stays("1.0.0", 2)
	for _, app := range f.on("1.0.0") {
		app.WaitReady(t)
		if history := kinds.Release(t, env, app.Namespace, app.Release()).Status.History; len(history) != 1 {
			t.Errorf("%s has had %d Helm revisions", app.Name, len(history))
		}
	}
}

func TestAppVersionKeepsToTheAllowedVersions(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "Bounded", 1, cozyv1.RolloutPolicy{})
	app := f.apps[0]
	f.Repository.Add(t, f.Chart(t, "1.1.0", ""))
	f.Repository.Add(t, f.Chart(t, "1.2.0", ""))
	kinds.Edit(t, env, f.Definition, func() { f.Definition.Spec.Release.Chart.AllowedVersions = "1.x !=1.2.0" })
	pin := func(app apps.App, version string) testenv.Cmd {
		return env.KubectlCmd("patch", "-n", app.Namespace, app.Kind+"/"+app.Name, "--type=merge", "-p", fmt.Sprintf(`{"appVersion":%q}`, version), "--dry-run=server")
	}
	testenv.Eventually(t, func() error { return testenv.Lacking(pin(app, "1.2.0").Run(t).Stderr, "appVersion", "1.x !=1.2.0") })
	env.Kubectl(t, "patch", "-n", app.Namespace, "bounded/a0", "--type=merge", "-p", `{"appVersion":"1.x"}`)
	f.wantVersion(app.WaitReady(t), "1.1.0")

	postgres := apps.Order(t, env, "Postgres", app.Namespace, "db", "{replicas: 1}")
	kinds.Check(t, testenv.Lacking(pin(postgres, "17").Fails(t), "version of the chart, not of the program"))
	pin(postgres, "1.0.0").OK(t)
}
