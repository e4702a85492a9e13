package definition

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
)

const sixItems = "{type: array, default: [{}, {}, {}, {}, {}, {}], items: %s}"

// nested returns a schema in which each level is a field "a" of the given form, around the next level.
func nested(form string, levels int) string {
	text := "{type: object}"
	for range levels {
		text = "{type: object, properties: {a: " + fmt.Sprintf(form, text) + "}}"
	}
	return text
}

func TestDefaultsThatMultiplyAreRefused(t *testing.T) {
	const sixKeys = "{type: object, default: {a: {}, b: {}, c: {}, d: {}, e: {}, f: {}}, additionalProperties: %s}"
	nulls := "{type: string, default: x}"
	for range 12 {
		nulls = "{type: array, default: [null, null, null, null, null, null], items: " + nulls + "}"
	}
	many := ""
	for i := range 30 {
		many += fmt.Sprintf("}, {name: v%d, schema: %s", i+2, nested(sixItems, 6))
	}
	for name, patch := range map[string]string{
		"lists":                   versions(", schema: " + nested(sixItems, 12)),
		"past any integer":        versions(", schema: " + nested(sixItems, 30)),
		"maps":                    versions(", schema: " + nested(sixKeys, 12)),
		"nulls":                   versions(", schema: {properties: {a: " + nulls + "}}"),
		"in an invalid schema":    versions(", schema: {properties: {b: {$ref: x}, c: " + nested(sixItems, 12) + "}}"),
		"in an unserved version":  versions("}, {name: v2, schema: " + nested(sixItems, 12)),
		"spread over versions":    versions(many),
		"in the schema as a text": application(fmt.Sprintf("openAPISchema: '%s'", toJSON(t, nested(sixItems, 12)))),
	} {
		_, errs := Compile(patched(t, patch), Platform{})
		if len(errs) != 1 || !strings.HasPrefix(errs[0].Field, "spec.application.") || !strings.HasSuffix(errs[0].Field, ".default") ||
			!strings.Contains(errs[0].Detail, "limit of 2 MiB") {
			t.Errorf("%s: got %.500v", name, errs)
		}
	}
}

func TestGrowthIsWhatKubernetesAdds(t *testing.T) {
	kind, errs := Compile(patched(t, versions(", schema: {properties: {deep: "+nested(sixItems, 4)+
		", byName: {type: object, additionalProperties: "+nested(sixItems, 3)+"}"+
		", text: {type: string, nullable: true, default: "+strings.Repeat("x", 5000)+"}}}")), Platform{})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	defaults, _ := MeasureDefaults(kind.CRD)
	for _, spec := range []string{
		"{}", "{text: null}", "{text: a, deep: {}}", "{text: a, deep: {a: null}}", "{text: a, deep: {a: [{}, {a: []}]}}", "{text: a, byName: {p: {}, q: {}}}",
	} {
		var obj any
		before := toJSON(t, "{spec: "+spec+"}")
		if err := json.Unmarshal(before, &obj); err != nil {
			t.Fatal(err)
		}
		got := defaults["v1"].Growth(obj)
		defaulting.Default(obj, kind.Schemas["v1"])
		after, _ := json.Marshal(obj)
		// Growth counts a comma after the last field of an object too.
		if want := int64(len(after) - len(before)); got < want || got > want+want/10 {
			t.Errorf("%s: got %d bytes, want about %d", spec, got, want)
		}
	}
}
