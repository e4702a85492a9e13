package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/values"
)

// engine treats a spec as the API server does, with the API server's own code.
type engine struct {
	structural *structuralschema.Structural
	validator  validation.SchemaValidator
}

// newEngine fails the test unless Kubernetes would take the schema in a CRD.
func newEngine(t testing.TB, spec props) engine {
	t.Helper()
	var root apiextensions.JSONSchemaProps
	wrapped := props{Type: "object", Properties: map[string]props{"spec": spec}}
	must(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&wrapped, &root, nil))
	crd := &apiextensions.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "apps.example.com"},
		Spec: apiextensions.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensions.NamespaceScoped, PreserveUnknownFields: new(false),
			Names:      apiextensions.CustomResourceDefinitionNames{Plural: "apps", Singular: "app", Kind: "App", ListKind: "AppList"},
			Versions:   []apiextensions.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true}},
			Validation: &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &root},
		},
		Status: apiextensions.CustomResourceDefinitionStatus{StoredVersions: []string{"v1"}},
	}
	if errs := crdvalidation.ValidateCustomResourceDefinition(context.Background(), crd); len(errs) > 0 {
		t.Fatalf("Kubernetes refuses the schema: %v\n%s", errs, compact(spec))
	}
	structural, err := structuralschema.NewStructural(&root)
	must(t, err)
	validator, _, err := validation.NewSchemaValidator(&root)
	must(t, err)
	return engine{structural, validator}
}

// check returns nil if a spec is accepted and stored just as it was given.
func (e engine) check(spec map[string]any) error {
	var given map[string]any
	text, err := json.Marshal(map[string]any{"spec": spec})
	if err == nil {
		err = utiljson.Unmarshal(text, &given)
	}
	if err != nil {
		return err
	}
	stored := runtime.DeepCopyJSON(given)
	pruning.Prune(stored, e.structural, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(stored, e.structural)
	defaulting.Default(stored, e.structural)
	if diff := cmp.Diff(given, stored); diff != "" {
		return fmt.Errorf("changed on the way in:\n%s", diff)
	}
	return validation.ValidateCustomResource(nil, stored, e.validator).ToAggregate()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parseValues(t testing.TB, text string) map[string]any {
	t.Helper()
	values := map[string]any{}
	must(t, yaml.Unmarshal([]byte(text), &values))
	return values
}

// chartOf makes a chart from its values and its schema, both in YAML.
func chartOf(t testing.TB, values, schema string) Chart {
	t.Helper()
	chart := Chart{Name: "app", Values: parseValues(t, values), ValuesText: []byte(values)}
	if schema != "" {
		var err error
		chart.Schema, err = yaml.YAMLToJSON([]byte(schema))
		must(t, err)
	}
	return chart
}

func paths(t testing.TB, texts ...string) []values.Path {
	t.Helper()
	var parsed []values.Path
	for _, text := range texts {
		path, err := values.ParsePath(text)
		must(t, err)
		parsed = append(parsed, path)
	}
	return parsed
}
