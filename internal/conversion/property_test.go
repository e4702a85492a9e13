package conversion_test

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/evolve/sample"
)

// stored returns an object as kube-apiserver would hand it back: encoded, decoded and pruned.
func stored(t testing.TB, obj map[string]any, version conversion.Version) map[string]any {
	t.Helper()
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema, &internal, nil); err != nil {
		t.Fatal(err)
	}
	structural, err := structuralschema.NewStructural(&internal)
	if err != nil {
		t.Fatal(err)
	}
	raw, err := utiljson.Marshal(obj)
	if err != nil {
		t.Fatal(err)
	}
	var out map[string]any
	if err := utiljson.Unmarshal(raw, &out); err != nil {
		t.Fatal(err)
	}
	pruning.Prune(out, structural, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(out, structural)
	return out
}

// wander takes a made-up object through random versions and home again, and reports whether it could leave.
func wander(t *testing.T, c *conversion.Converter, all []conversion.Version, seed uint64) bool {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	home := all[random.IntN(len(all))]
	original := sample.New(seed).Object(home.Schema, false)
	original["apiVersion"], original["kind"], original["metadata"] = "example.com/"+home.Name, "Cache", map[string]any{"name": "a"}
	obj, left := original, false
	for range 4 {
		next := all[random.IntN(len(all))]
		if out, err := c.Convert(obj, next.Name); err == nil {
			obj, left = stored(t, out, next), left || next.Name != home.Name
		} else if !errors.As(err, new(*conversion.Error)) {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	back := convert(t, c, obj, home.Name)
	if !reflect.DeepEqual(original, back) {
		t.Fatalf("seed %d, from %v:\n%s", seed, obj, cmp.Diff(original, back))
	}
	return left
}

func TestAnyJourneyLosesNothing(t *testing.T) {
	c, all, left := converter(t), versions(t, 3), 0
	for seed := range uint64(2000) {
		if wander(t, c, all, seed) {
			left++
		}
	}
	if left < 1000 {
		t.Errorf("only %d objects could be converted", left)
	}
}

// randomSchema draws from few names, so that two versions often clash, and adds the paths of its fields to paths.
func randomSchema(random *rand.Rand, path string, depth int, paths *[]string) apiextensionsv1.JSONSchemaProps {
	s := apiextensionsv1.JSONSchemaProps{Type: "object", Nullable: depth > 0 && random.IntN(4) == 0}
	switch n := random.IntN(7); {
	case depth > 0 && (n < 3 || depth == 3):
		s.Type = []string{"string", "integer", "number", "boolean"}[random.IntN(4)]
	case depth > 0 && n == 3:
		item := randomSchema(random, "", depth+1, new([]string))
		s.Type, s.Items = "array", &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}
	default:
		s.Properties = map[string]apiextensionsv1.JSONSchemaProps{}
		for _, name := range []string{"a", "b", "name"} {
			if depth == 0 || random.IntN(3) > 0 {
				*paths = append(*paths, path+name)
				s.Properties[name] = randomSchema(random, path+name+".", depth+1, paths)
			}
		}
	}
	return s
}

func TestAnyRulesThatCompileLoseNothing(t *testing.T) {
	compiled := 0
	for seed := range uint64(1500) {
		random := rand.New(rand.NewPCG(seed, 2))
		var paths [2][]string
		one, two := randomSchema(random, "", 0, &paths[0]), randomSchema(random, "", 0, &paths[1])
		path := func(i int) string { return paths[i][random.IntN(len(paths[i]))] }
		rule := chandlerv1.ConversionRule{From: "v1", To: "v2"}
		for range random.IntN(3) {
			rule.Move = append(rule.Move, chandlerv1.FieldMove{From: path(0), To: path(1)})
		}
		if random.IntN(2) == 0 {
			rule.Forward = &chandlerv1.ConversionStep{Set: map[string]string{path(1): "dyn(self." + path(0) + ")"}}
		}
		all := []conversion.Version{{Name: "v1", Schema: &one}, {Name: "v2", Schema: &two}}
		c, errs := conversion.Compile([]chandlerv1.ConversionRule{rule}, all, field.NewPath("rules"))
		if len(errs) > 0 {
			continue
		}
		compiled++
		for i := range uint64(5) {
			wander(t, c, all, seed*5+i)
		}
	}
	if compiled < 400 {
		t.Errorf("only %d rules compiled", compiled)
	}
}

// FuzzKeptAnnotation checks that a forged annotation neither stops a conversion nor smuggles in a field.
func FuzzKeptAnnotation(f *testing.F) {
	c, v2 := converter(f), versions(f, 2)[1]
	f.Add(kept(convert(f, c, object(f, "v2", "{replicas: 5, storage: {class: a}, users: [{name: a, quota: 1}]}"), "v1")))
	f.Add(`{"format":1,"versions":{"v2":{"fields":{"spec":{"fields":{"root":{"value":true},"storage":{"value":{"x":1}},"count":{"value":"text"}}}}}}}`)
	f.Add(`{"format":1,"versions":{"v2":{"fields":{"metadata":{"fields":{"name":{"remove":true},"uid":{"value":"x"}}},"kind":{"value":"X"}}}}}`)
	f.Add(`{"format":1,"versions":{"v2":null,"v1":{"fields":{"spec":null}}}}`)
	f.Add(`{"format":2}`)
	f.Add("not JSON")
	f.Fuzz(func(t *testing.T, annotation string) {
		if len(annotation) > 10_000 {
			t.Skip()
		}
		obj := &unstructured.Unstructured{Object: object(t, "v1", "{ha: true, users: [{name: a}]}")}
		obj.SetAnnotations(map[string]string{conversion.KeptAnnotation: annotation})
		out := &unstructured.Unstructured{Object: convert(t, c, obj.Object, "v2")}
		if out.GetName() != "a" || out.GetNamespace() != "b" || out.GetKind() != "Cache" || out.GetUID() != "" {
			t.Errorf("the object's identity changed: %v", out)
		}
		if _, _, err := unstructured.NestedInt64(out.Object, "spec", "count"); err != nil {
			t.Error(err)
		}
		if diff := cmp.Diff(stored(t, runtime.DeepCopyJSON(out.Object), v2)["spec"], out.Object["spec"]); diff != "" {
			t.Errorf("the result has what its schema does not:\n%s", diff)
		}
	})
}

func TestUnreadableAnnotationIsPassedAlong(t *testing.T) {
	c := converter(t)
	for _, text := range []string{"not JSON", `{"format":2,"later":true}`} {
		obj := &unstructured.Unstructured{Object: object(t, "v1", "{legacy: a}")}
		obj.SetAnnotations(map[string]string{conversion.KeptAnnotation: text})
		if diff := cmp.Diff(obj.Object, convert(t, c, convert(t, c, obj.Object, "v2"), "v1")); diff != "" {
			t.Error(diff)
		}
	}
}
