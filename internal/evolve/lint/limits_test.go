package lint_test

import (
	"fmt"
	"strings"
	"testing"
)

// twoVersions returns a CRD and its policy. In both versions, spec.a has the given schema.
func twoVersions(schema string) string {
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bigs.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Big, plural: bigs}
  versions:
  - {name: v1, served: true, storage: true, schema: &schema {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {a: %s}}}}}}
  - {name: v2, served: true, storage: false, schema: *schema}
---
apiVersion: chandler.io/v1alpha1
kind: ConversionPolicy
metadata: {name: bigs.example.com}
spec: {rules: [{from: v1, to: v2}]}
`, schema)
}

func nested(form, innermost string, levels int) string {
	for range levels {
		innermost = fmt.Sprintf(form, innermost)
	}
	return innermost
}

func TestSchemasThatAskForTooMuch(t *testing.T) {
	const sixItems = "{type: array, default: [{}, {}, {}, {}, {}, {}], items: {type: object, properties: {a: %s}}}"
	for schema, want := range map[string]string{
		"{type: array, minItems: 1000000000, items: {type: string}}":                      "v1 to v2: cannot be tried: spec.a: its minItems asks for more than the limit of 20000 values",
		nested("{type: array, minItems: 10, items: %s}", "{type: string}", 8):             "spec.a[*][*][*]: its minItems",
		"{type: object, minProperties: 1000000000, additionalProperties: {type: string}}": "spec.a: its minProperties",
		"{type: array, items: {type: string, minLength: 1000000000}}":                     "spec.a[*]: its minLength",
		nested(sixItems, "{type: string}", 12):                                            "defaults grow by more than the limit of 2 MiB",
	} {
		check(t, files(write(t, twoVersions(schema))), false, want)
	}
}

func TestPatternThatRepeatsNothing(t *testing.T) {
	check(t, files(write(t, twoVersions("{type: string, pattern: '"+nested("(%s)+", "^", 60)+"'}"))), true)
}

func TestObjectWhoseDefaultsAreTooLarge(t *testing.T) {
	kind := twoVersions("{type: array, items: {type: object, properties: {b: {type: string, default: " + strings.Repeat("x", 1000) + "}}}}")
	object := func(items int) string {
		return write(t, kind+"---\n{apiVersion: example.com/v1, kind: Big, metadata: {name: a}, spec: {a: ["+strings.Repeat("{},", items)+"]}}")
	}
	check(t, files(object(100)), true)
	check(t, files(object(3000)), false, "defaults would add more than the limit of 2 MiB")
}
