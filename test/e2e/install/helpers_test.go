// Package install tests install, check and uninstall, and the command line as a whole.
package install

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chandler-io/chandler/internal/kube/manifest"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const home = "chandler-system"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text string, wants ...string) {
	t.Helper()
	must(t, testenv.Lacking(text, wants...))
}

// awaitCheck runs "chandler check" until it ends with the code and says all of wants.
func awaitCheck(t *testing.T, env *testenv.Env, code int, wants ...string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		result := env.ChandlerCmd("check").Run(t)
		if result.Code != code {
			return fmt.Errorf("exit code %d, want %d:\n%s%s", result.Code, code, result.Stdout, result.Stderr)
		}
		return testenv.Lacking(result.Stdout, wants...)
	})
}

// bare starts a cluster that has only Flux's CRDs.
func bare(t *testing.T) *testenv.Env {
	t.Helper()
	return testenv.Start(t, testenv.Options{Flags: []string{"--bare"}, Without: []string{"victoria-metrics", "flux"}})
}

// step runs a part of a test that the later parts build on.
func step(t *testing.T, name string, f func(*testing.T)) {
	t.Helper()
	if !t.Run(name, f) {
		t.FailNow()
	}
}

// field returns a JSONPath of what "kubectl get" finds in Chandler's namespace.
func field(t *testing.T, env *testenv.Env, path string, what ...string) string {
	t.Helper()
	return env.Kubectl(t, append([]string{"get", "-n", home, "-o", "jsonpath=" + path}, what...)...)
}

func wantEqual(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

// objectOf decodes one object of an export.
func objectOf[T any](t *testing.T, export, kind, name string) *T {
	t.Helper()
	for _, object := range objectsIn(t, export) {
		if object.GetKind() == kind && object.GetName() == name {
			typed := new(T)
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed))
			return typed
		}
	}
	t.Fatalf("the export has no %s %s", kind, name)
	return nil
}

func objectsIn(t *testing.T, text string) (objects []*unstructured.Unstructured) {
	t.Helper()
	docs, err := manifest.Read("manifests", strings.NewReader(text))
	must(t, err)
	for _, doc := range docs {
		object := &unstructured.Unstructured{}
		must(t, object.UnmarshalJSON(doc.JSON))
		objects = append(objects, object)
	}
	return objects
}
