// Package install tests install, check and uninstall, and the command line as a whole.
package install

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chandler-io/chandler/internal/manifest"
	"github.com/chandler-io/chandler/internal/testenv"
)

const home = "chandler-system"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lacking(text string, wants ...string) error {
	for _, want := range wants {
		if !strings.Contains(text, want) {
			return fmt.Errorf("want %q in:\n%s", want, text)
		}
	}
	return nil
}

func wantText(t *testing.T, text string, wants ...string) {
	t.Helper()
	must(t, lacking(text, wants...))
}

// awaitCheck runs "chandler check" until it ends with the code and says all of wants.
func awaitCheck(t *testing.T, env *testenv.Env, code int, wants ...string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		result := env.ChandlerCmd("check").Run(t)
		if result.Code != code {
			return fmt.Errorf("exit code %d, want %d:\n%s%s", result.Code, code, result.Stdout, result.Stderr)
		}
		return lacking(result.Stdout, wants...)
	})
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
