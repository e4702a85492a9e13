package lint

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestBreakingChanges(t *testing.T) {
	const open = "type: object, x-kubernetes-preserve-unknown-fields: true"
	const texts = "type: object, additionalProperties: {type: string}"
	for _, tc := range []struct{ was, is, want string }{
		{"type: string", "type: string, description: new, minLength: 0", ""},
		{"type: string", "type: integer", "x: type changed from string to integer"},
		{"type: number", "type: integer", "x: type changed from number to integer"},
		{"type: integer", "type: number", ""},
		{"type: string", "x-kubernetes-int-or-string: true", ""},
		{"type: array, items: {type: string}", "x-kubernetes-preserve-unknown-fields: true", ""},
		{"type: string, nullable: true", "type: string", "x: no longer nullable"},
		{"type: integer, default: 1", "type: integer, default: 2", "x: default changed from 1 to 2"},
		{"type: integer", "type: integer, default: 2", "x: default changed from none to 2"},
		{"type: string", "type: string, enum: [a]", "x: now limited to an enum"},
		{"type: string, enum: [a, b]", "type: string, enum: [c, a]", `x: enum value "b" removed`},
		{"type: string, enum: [a], pattern: a, format: uri", "type: string", ""},
		{"type: string", "type: string, pattern: a", `x: pattern changed from "" to "a"`},
		{"type: string", "type: string, format: uri", `x: format changed from "" to "uri"`},
		{"type: integer, minimum: 1, maximum: 5", "type: integer, minimum: 0, maximum: 4", "x: maximum tightened from 5 to 4"},
		{"type: integer, minimum: 1", "type: integer, minimum: 1, exclusiveMinimum: true", "x: minimum is now exclusive"},
		{"type: integer, multipleOf: 4", "type: integer, multipleOf: 2", ""},
		{"type: integer, multipleOf: 2", "type: integer, multipleOf: 4", "x: must now be a multiple of 4"},
		{"type: string", "type: string, maxLength: 9", "x: maxLength 9 added"},
		{"type: string", "type: string, x-kubernetes-validations: [{rule: self != 'a'}]", "x: validation rule added: self != 'a'"},
		{"type: string", "type: string, not: {enum: [a]}", "x: allOf, anyOf, oneOf or not changed"},
		{"type: array", "type: array, x-kubernetes-list-type: set", "x: merges differently: its list type, map type or keys changed"},
		{"type: array, items: {type: object, properties: {a: {type: string}}}", "type: array, items: {type: object}", "x[*].a: removed"},
		{"type: object, properties: {a: {type: string}}", open, ""},
		{"type: object", "type: object, properties: {a: {type: string}}", ""},
		{"type: object", "type: object, required: [a], properties: {a: {type: string}}", "x.a: now required"},
		{"type: object", "type: object, required: [a], properties: {a: {type: string, default: b}}", ""},
		{open, open, ""},
		{open, "type: object", "x.*: undeclared fields are now dropped"},
		{open, open + ", properties: {a: {type: string}}", "x.a: type changed from any to string"},
		{open, open + ", properties: {a: {nullable: true, x-kubernetes-preserve-unknown-fields: true}}", ""},
		{"type: object, additionalProperties: true", open + ", properties: {a: {type: integer}}", "x.a: type changed from any to integer"},
		{texts, texts + ", properties: {a: {type: string}}", ""},
		{texts, texts + ", properties: {a: {type: string, maxLength: 9}}", "x.a: maxLength 9 added"},
		{open, "type: object, additionalProperties: {type: string}", "x.*: type changed from any to string"},
		{"type: object, additionalProperties: {type: string}", "type: object, additionalProperties: {type: boolean}", "x.*: type changed from string to boolean"},
	} {
		var roots [2]schema
		for i, text := range []string{tc.was, tc.is} {
			if err := yaml.UnmarshalStrict([]byte("{type: object, properties: {x: {"+text+"}}}"), &roots[i]); err != nil {
				t.Fatal(err)
			}
		}
		got := ""
		for _, c := range compareSchemas(&roots[0], &roots[1]) {
			got += c.path + ": " + c.text
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("from {%s} to {%s}:\n%s", tc.was, tc.is, diff)
		}
	}
}
