// Package versions tests API versions, of application kinds and of ordinary CRDs, on a real control plane.
package versions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/kube/manifest"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console", "victoria-metrics", "kwok", "kube-scheduler"}}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, text string) map[string]any {
	t.Helper()
	out := map[string]any{}
	must(t, utilyaml.Unmarshal([]byte(text), &out))
	return out
}

// example decodes the documents of a file in examples/.
func example(t *testing.T, path string, into ...any) {
	t.Helper()
	docs, err := manifest.ReadFile(testenv.RepoPath("examples/" + path))
	must(t, err)
	for i, v := range into {
		must(t, docs[i].Decode(v))
	}
}

// file writes an object to a temporary file.
func file(t *testing.T, obj any) string {
	t.Helper()
	text, err := yaml.Marshal(obj)
	must(t, err)
	path := filepath.Join(t.TempDir(), "manifest.yaml")
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("want %q in:\n%s", part, got)
		}
	}
}

// hasCondition returns an error unless a condition has the reason, for this generation, and mentions each part.
func hasCondition(conditions []metav1.Condition, generation int64, kind, reason string, parts ...string) error {
	c := meta.FindStatusCondition(conditions, kind)
	if c == nil || c.Reason != reason || c.ObservedGeneration != generation {
		return fmt.Errorf("want %s with reason %s in generation %d, got %+v", kind, reason, generation, c)
	}
	for _, part := range parts {
		if !strings.Contains(c.Message, part) {
			return fmt.Errorf("want %q in %q", part, c.Message)
		}
	}
	return nil
}

// objects are those of one kind in one namespace, reached through any version.
type objects struct {
	t                              *testing.T
	group, plural, kind, namespace string
}

func (o objects) resource() string { return o.plural + "." + o.group }

func (o objects) in(version string) dynamic.ResourceInterface {
	config := rest.CopyConfig(env.Config)
	config.WarningHandler = rest.NoWarnings{}
	resource := schema.GroupVersionResource{Group: o.group, Version: version, Resource: o.plural}
	return dynamic.NewForConfigOrDie(config).Resource(resource).Namespace(o.namespace)
}

func (o objects) tryApply(version, manager, name, body string) error {
	obj := &unstructured.Unstructured{Object: parse(o.t, body)}
	obj.SetGroupVersionKind(schema.GroupVersionKind{Group: o.group, Version: version, Kind: o.kind})
	obj.SetName(name)
	_, err := o.in(version).Apply(o.t.Context(), name, obj, metav1.ApplyOptions{FieldManager: manager})
	return err
}

func (o objects) apply(version, manager, name, body string) {
	o.t.Helper()
	must(o.t, o.tryApply(version, manager, name, body))
}

func (o objects) tryPatch(version, name, body string) error {
	patch, err := yaml.YAMLToJSON([]byte(body))
	if err == nil {
		_, err = o.in(version).Patch(o.t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}

func (o objects) patch(version, name, body string) {
	o.t.Helper()
	must(o.t, o.tryPatch(version, name, body))
}

func (o objects) get(version, name string) *unstructured.Unstructured {
	o.t.Helper()
	obj, err := o.in(version).Get(o.t.Context(), name, metav1.GetOptions{})
	must(o.t, err)
	return obj
}

// differs returns an error unless the object has this content, apart from its metadata and status.
func (o objects) differs(version, name, body string) error {
	obj, err := o.in(version).Get(o.t.Context(), name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(obj.Object, key)
	}
	if diff := cmp.Diff(parse(o.t, body), obj.Object); diff != "" {
		return fmt.Errorf("%s in %s (-want +got):\n%s", name, version, diff)
	}
	return nil
}

func (o objects) want(version, name, body string) {
	o.t.Helper()
	must(o.t, o.differs(version, name, body))
}
