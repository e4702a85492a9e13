// Package definitions tests how definitions come, change and go, and what that does to releases. Flux
// is left out, so that every change to a release is Chandler's.
package definitions

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

var (
	env     *testenv.Env
	without = []string{"flux", "console", "kwok", "kube-scheduler", "victoria-metrics"}
)

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: without}))
}

// fixture is a kind, and a namespace for its applications.
type fixture struct {
	*testing.T
	def       *cozyv1.ApplicationDefinition
	namespace string
	apps      dynamic.ResourceInterface
}

func define(t *testing.T, def *cozyv1.ApplicationDefinition) fixture {
	t.Helper()
	kinds.Define(t, env, def)
	namespace := env.Namespace(t)
	return fixture{T: t, def: def, namespace: namespace, apps: kinds.Resource(env, def).Namespace(namespace)}
}

func (f fixture) tryCreate(name, spec string, dryRun ...string) error {
	_, err := f.apps.Create(f.Context(), kinds.Object(f, f.def, name, spec), metav1.CreateOptions{DryRun: dryRun})
	return err
}

func (f fixture) create(name, spec string) {
	f.Helper()
	kinds.Check(f, f.tryCreate(name, spec))
}

func (f fixture) get(name string) *unstructured.Unstructured {
	f.Helper()
	app, err := f.apps.Get(f.Context(), name, metav1.GetOptions{})
	kinds.Check(f, err)
	return app
}

func (f fixture) tryPatch(name, patch string, dryRun ...string) error {
	_, err := f.apps.Patch(f.Context(), name, types.MergePatchType, kinds.JSON(f, patch).Raw, metav1.PatchOptions{DryRun: dryRun})
	return err
}

func (f fixture) patch(name, patch string) {
	f.Helper()
	kinds.Check(f, f.tryPatch(name, patch))
}

func (f fixture) release(name string) *helmv2.HelmRelease {
	f.Helper()
	return kinds.Release(f, env, f.namespace, f.def.Spec.Release.Prefix+name)
}

// edit changes the definition, and waits until that is served.
func (f fixture) edit(change func()) {
	f.Helper()
	kinds.Edit(f, env, f.def, change)
	kinds.Await(f, env, f.def, cozyv1.ConditionEstablished, metav1.ConditionTrue)
}

func (f fixture) awaitRollout(want cozyv1.Rollout, reason string) (message string) {
	f.Helper()
	testenv.Eventually(f, func() error {
		status := metav1.ConditionFalse
		if reason == "Complete" {
			status = metav1.ConditionTrue
		}
		condition := kinds.Await(f, env, f.def, cozyv1.ConditionRolledOut, status)
		if message = condition.Message; condition.Reason != reason || *f.def.Status.Rollout != want {
			return fmt.Errorf("have %+v and %+v, want %+v and %s", f.def.Status.Rollout, condition, want, reason)
		}
		return nil
	})
	return message
}

// same compares a value, as JSON, with YAML.
func same(t *testing.T, what string, got any, want string) {
	t.Helper()
	text, err := json.Marshal(got)
	kinds.Check(t, err)
	if diff := cmp.Diff(string(kinds.JSON(t, want).Raw), string(kinds.JSON(t, string(text)).Raw)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// refused checks an error's status code and that its message has each of the given parts.
func refused(t *testing.T, err error, code int32, parts ...string) {
	t.Helper()
	status, ok := err.(apierrors.APIStatus)
	if !ok || status.Status().Code != code {
		t.Fatalf("got %v (%#v), want status %d", err, err, code)
	}
	mentions(t, err.Error(), parts...)
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in: %s", part, text)
		}
	}
}
