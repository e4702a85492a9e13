// Package apps lets a test order applications and wait for their status.
package apps

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// App names an application of version v1alpha1. Its methods act as the administrator.
type App struct {
	Env                   *testenv.Env
	Kind, Namespace, Name string
}

// Order creates an application with a spec in YAML, or with none.
func Order(t testing.TB, env *testenv.Env, kind, namespace, name, spec string) App {
	t.Helper()
	app := App{Env: env, Kind: kind, Namespace: namespace, Name: name}
	must(t, env.Client.Create(t.Context(), app.Object(t, spec)))
	return app
}

// Release returns the name of the release, for a kind whose prefix is its name and a dash.
func (a App) Release() string { return strings.ToLower(a.Kind) + "-" + a.Name }

// Object returns a manifest with a spec in YAML, or with none.
func (a App) Object(t testing.TB, spec string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{Object: map[string]any{}}
	if spec != "" {
		must(t, yaml.Unmarshal([]byte("spec: "+spec), &obj.Object))
	}
	obj.SetAPIVersion(appsv1.DefaultGroup + "/" + appsv1.DefaultVersion)
	obj.SetKind(a.Kind)
	obj.SetNamespace(a.Namespace)
	obj.SetName(a.Name)
	return obj
}

// Get reads the application.
func (a App) Get(t testing.TB) (*appsv1.Application, error) {
	obj, app := a.Object(t, ""), &appsv1.Application{}
	if err := a.Env.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), obj); err != nil {
		return nil, err
	}
	return app, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, app)
}

// TryEdit merges YAML into the spec.
func (a App) TryEdit(t testing.TB, spec string) error {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte("spec: " + spec))
	must(t, err)
	return a.Env.Client.Patch(t.Context(), a.Object(t, ""), client.RawPatch(types.MergePatchType, patch))
}

// Edit is TryEdit for an edit that must be accepted.
func (a App) Edit(t testing.TB, spec string) App {
	t.Helper()
	must(t, a.TryEdit(t, spec))
	return a
}

// Wait waits until check accepts the application.
func (a App) Wait(t testing.TB, check func(*appsv1.Application) error) App {
	t.Helper()
	testenv.Eventually(t, func() error {
		app, err := a.Get(t)
		if err != nil {
			return err
		}
		return check(app)
	})
	return a
}

// WaitCondition waits until a condition has a status, and a message that holds a text.
func (a App) WaitCondition(t testing.TB, condition string, status metav1.ConditionStatus, text string) App {
	t.Helper()
	return a.Wait(t, func(app *appsv1.Application) error {
		if c := apimeta.FindStatusCondition(app.Status.Conditions, condition); c == nil || c.Status != status || !strings.Contains(c.Message, text) {
			return fmt.Errorf("%s %s: want %s=%s with %q, got %v", a.Kind, a.Name, condition, status, text, c)
		}
		return nil
	})
}

// WaitReady waits until the current spec is installed.
func (a App) WaitReady(t testing.TB) App {
	t.Helper()
	return a.WaitCondition(t, appsv1.ConditionReady, metav1.ConditionTrue, "")
}

// Delete deletes the application and waits until it is gone.
func (a App) Delete(t testing.TB) {
	t.Helper()
	must(t, a.Env.Client.Delete(t.Context(), a.Object(t, "")))
	testenv.Eventually(t, func() error {
		if _, err := a.Get(t); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s %s is still there (%w)", a.Kind, a.Name, err)
		}
		return nil
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
