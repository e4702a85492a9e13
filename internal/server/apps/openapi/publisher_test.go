package openapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"
)

type crd = apiextensionsv1.CustomResourceDefinition

const varied = `{type: object, description: "a <b> & é", required: [size], properties: {
  size: {type: integer, default: 3, maximum: 9},
  port: {x-kubernetes-int-or-string: true},
  note: {type: string, nullable: true, description: "</script> \u2028"},
  free: {type: object, x-kubernetes-preserve-unknown-fields: true},
  properties: {type: array, items: {type: object, properties: {name: {type: string, enum: [a, b]}}}}}}`

// kind returns a CRD whose UID tells its content.
func kind(t *testing.T, name, specSchema string, versions ...string) *crd {
	t.Helper()
	var listed []string
	for _, version := range versions {
		listed = append(listed, fmt.Sprintf(
			"{name: %s, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}", version, specSchema))
	}
	text := fmt.Sprintf(`{metadata: {name: %[1]ss.apps.test, uid: %[2]q},
	  spec: {group: apps.test, scope: Namespaced, names: {kind: %[3]s, listKind: %[3]sList, plural: %[1]ss}, versions: [%[4]s]}}`,
		strings.ToLower(name), fmt.Sprint(name, len(specSchema), versions), name, strings.Join(listed, ", "))
	out := &crd{}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", "")), out); err != nil {
		t.Fatal(err)
	}
	return out
}

type server struct {
	*testing.T
	*Publisher
	mux *http.ServeMux
}

func newServer(t *testing.T) server {
	static := &spec.Swagger{SwaggerProps: spec.SwaggerProps{Swagger: "2.0", Paths: &spec.Paths{}}}
	v2, v3, mux := handler.NewOpenAPIService(static), handler3.NewOpenAPIService(), http.NewServeMux()
	v2.RegisterOpenAPIVersionedService("/openapi/v2", mux)
	mux.HandleFunc("/openapi/v3", v3.HandleDiscovery)
	mux.HandleFunc("/openapi/v3/", v3.HandleGroupVersion)
	return server{t, NewPublisher(static, v2, v3), mux}
}

// document holds what the tests read of a document of either version, or of the index of v3.
type document struct {
	Paths       map[string]any
	Definitions map[string]any
	Components  struct{ Schemas map[string]any }
}

func (s server) decode(text []byte) (d document) {
	s.Helper()
	if err := json.Unmarshal(text, &d); err != nil {
		s.Fatal(err)
	}
	return d
}

func (s server) get(path string) document {
	s.Helper()
	answer := httptest.NewRecorder()
	s.mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	return s.decode(answer.Body.Bytes())
}

func (s server) want(path string, built json.Marshaler) {
	s.Helper()
	text, err := built.MarshalJSON()
	if err != nil {
		s.Fatal(err)
	}
	if diff := cmp.Diff(s.decode(text), s.get(path)); diff != "" {
		s.Errorf("%s (-engine +published):\n%s", path, diff)
	}
}

func TestDocumentsAreTheEngines(t *testing.T) {
	for name, schema := range map[string]string{
		"varied fields": varied,
		"no fields":     "{type: object, x-kubernetes-preserve-unknown-fields: true}",
		"open fields":   "{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}}",
		"a map":         "{type: object, additionalProperties: {type: string}}",
	} {
		t.Run(name, func(t *testing.T) {
			s, widget := newServer(t), kind(t, "Widget", schema, "v1")
			s.Publish([]*crd{widget})

			v2, err := builder.BuildOpenAPIV2(widget, "v1", builder.Options{V2: true, IncludeSelectableFields: true})
			if err != nil {
				t.Fatal(err)
			}
			v2.Definitions = handler.PruneDefaults(v2.Definitions)
			s.want("/openapi/v2", v2)
			v3, err := builder.BuildOpenAPIV3(widget, "v1", builder.Options{IncludeSelectableFields: true})
			if err != nil {
				t.Fatal(err)
			}
			s.want("/openapi/v3/apis/apps.test/v1", v3)
		})
	}
}

func TestSpecsAreKeptAsText(t *testing.T) {
	widget := kind(t, "Widget", varied, "v1")
	part, model := partsOf(widget)[0], "test.apps.v1.Widget"
	v2, err := part.v2()
	if err != nil {
		t.Fatal(err)
	}
	v3, err := part.v3()
	if err != nil {
		t.Fatal(err)
	}
	for _, schema := range []spec.Schema{v2.Definitions[model].Properties["spec"], v3.Components.Schemas[model].Properties["spec"]} {
		if schema.Properties != nil || schema.ExtraProps["properties"] == nil {
			t.Errorf("spec is kept as %+v", schema)
		}
	}
}

func TestDocumentsFollowTheKinds(t *testing.T) {
	s := newServer(t)
	gadget := kind(t, "Gadget", varied, "v1")
	unserved := kind(t, "Widget", varied, "v1", "v3")
	unserved.Spec.Versions[1].Served = false
	for _, step := range []struct {
		name          string
		crds          []*crd
		paths, models []string
	}{
		{"two kinds", []*crd{gadget, kind(t, "Widget", varied, "v1", "v2")}, []string{"v1", "v2"}, []string{"v1.Gadget", "v1.Widget", "v2.Widget"}},
		{"a version goes", []*crd{gadget, unserved}, []string{"v1"}, []string{"v1.Gadget", "v1.Widget"}},
		{"a kind goes", []*crd{gadget}, []string{"v1"}, []string{"v1.Gadget"}},
		{"all go", nil, nil, nil},
	} {
		s.Publish(step.crds)
		var paths []string
		v3 := map[string]any{}
		for _, path := range slices.Sorted(maps.Keys(s.get("/openapi/v3").Paths)) {
			paths = append(paths, strings.TrimPrefix(path, "apis/apps.test/"))
			maps.Copy(v3, s.get("/openapi/v3/"+path).Components.Schemas)
		}
		got := [][]string{paths, applications(s.get("/openapi/v2").Definitions), applications(v3)}
		if diff := cmp.Diff([][]string{step.paths, step.models, step.models}, got); diff != "" {
			t.Errorf("%s: paths, v2 and v3 (-want +got):\n%s", step.name, diff)
		}
	}
}

func TestAPartThatFailsIsLeftOut(t *testing.T) {
	builds := []func() (string, error){
		func() (string, error) { return "a", nil },
		func() (string, error) { return "b", errors.New("broken") },
		func() (string, error) { return "c", nil },
	}
	whole, _, err := merged(builds, func(parts ...string) (string, error) { return strings.Join(parts, ""), nil }).Get()
	if whole != "ac" || err != nil {
		t.Errorf("got %q, %v", whole, err)
	}
}

func applications(models map[string]any) (names []string) {
	for _, model := range slices.Sorted(maps.Keys(models)) {
		if name, ours := strings.CutPrefix(model, "test.apps."); ours && !strings.HasSuffix(name, "List") {
			names = append(names, name)
		}
	}
	return names
}
