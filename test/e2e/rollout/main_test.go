// Package rollout tests how a changed definition reaches applications that run.
package rollout

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console", "victoria-metrics"}}))
}

// fleet is a kind with applications that are ready on version 1.0.0.
type fleet struct {
	*testing.T
	widget.Kind
	apps []apps.App
}

func newFleet(t *testing.T, kind string, size int, policy cozyv1.RolloutPolicy) *fleet {
	t.Helper()
	f := &fleet{T: t, Kind: widget.Define(t, env, kind, func(def *cozyv1.ApplicationDefinition) { def.Spec.Rollout = &policy })}
	for i := range size {
		f.apps = append(f.apps, f.Order(t, env.Namespace(t), fmt.Sprint("a", i), "{}"))
	}
	for _, app := range f.apps {
		app.WaitReady(t)
	}
	return f
}

// upgradeTo publishes a version with one default replaced, and names it in the definition. Nothing but Chandler
// tells Flux to read the repository again.
func (f *fleet) upgradeTo(version, line string) {
	f.Helper()
	f.Repository.Put(f, f.Chart(f, version, line))
	kinds.Edit(f, env, f.Definition, func() { f.Definition.Spec.Release.Chart.Version = version })
}

func (f *fleet) await(reason string, want cozyv1.Rollout) (message string) {
	f.Helper()
	testenv.Eventually(f, func() error {
		def := &cozyv1.ApplicationDefinition{}
		kinds.Check(f, env.Client.Get(f.Context(), client.ObjectKeyFromObject(f.Definition), def))
		c := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionRolledOut)
		if c == nil || c.ObservedGeneration != def.Generation || c.Reason != reason || *def.Status.Rollout != want ||
			(c.Status == metav1.ConditionTrue) != (reason == cozyv1.RolloutReasonComplete) {
			return fmt.Errorf("have %+v and %+v, want %+v and %s", def.Status.Rollout, c, want, reason)
		}
		message = c.Message
		return nil
	})
	return message
}

// on returns the applications whose releases name a chart version.
func (f *fleet) on(version string) (found []apps.App) {
	f.Helper()
	for _, app := range f.apps {
		if kinds.Release(f, env, app.Namespace, app.Release()).Spec.Chart.Spec.Version == version {
			found = append(found, app)
		}
	}
	return found
}

// start lets the held pod of an application come up.
func (f *fleet) start(app apps.App) {
	f.Helper()
	testenv.Eventually(f, func() error {
		pod := &corev1.Pod{}
		if err := env.Client.Get(f.Context(), client.ObjectKey{Namespace: app.Namespace, Name: app.Release() + "-0"}, pod); err != nil {
			return err
		}
		if pod.Annotations["sandbox.chandler.io/hold"] != "true" {
			return fmt.Errorf("pod %s has not been replaced", pod.Name)
		}
		return env.Client.Patch(f.Context(), pod, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"sandbox.chandler.io/hold":null}}}`)))
	})
}
