package form

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/values"
)

func TestOneMistakeGetsOneMessage(t *testing.T) {
	const (
		subdomain   = `Invalid value: "A_b": a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters (e.g. 'example.com', regex used for validation is '[a-z0-9]')`
		namePattern = `Invalid value: "A_b": metadata.name in body should match '^[a-z]+$'`
	)
	layout := layoutWith(t, `
count: {type: integer}
bare: {type: string}
told: {type: string, description: Two letters.}
like: {type: string, default: 1Gi}`)
	layout.Schema.Properties["metadata"] = Schema{Type: "object", Properties: map[string]Schema{"name": {Type: "string", Description: "A name."}}}
	for _, c := range []struct {
		path   string
		causes []string
		want   string
	}{
		{namePath, []string{subdomain, namePattern}, "Must be lower-case letters, digits and dashes, start with a letter, and not end in a dash."},
		{namePath, []string{subdomain, namePattern, `Invalid value: "A_b": must have no dashes`}, "Must have no dashes."},
		{namePath, []string{`Invalid value: "a": must be no more than 253 characters`, "Too long: may not be more than 44 bytes"}, "May have at most 44 characters."},
		{"spec.count", []string{`Invalid value: 0: .spec.count accessor error: three is of the type string, expected int64`,
			`Invalid value: "string": spec.count in body must be of type integer: "string"`}, "Must be a whole number."},
		{"spec.count", []string{"Invalid value: 0: spec.count in body should be greater than or equal to 1"}, "Must be 1 or more."},
		{"spec.count", []string{`Invalid value: "integer": no such overload evaluating rule: must be even`}, "Must be even."},
		{"spec.bare", []string{`Unsupported value: "c": supported values: "a", "b"`}, `Must be one of "a", "b".`},
		{"spec.bare", []string{`Invalid value: "1": spec.bare in body should match '^a$'`}, "Must match the pattern ^a$"},
		{"spec.told", []string{`Invalid value: "1": spec.told in body should match '^a$'`}, "Does not have the form that the description asks for."},
		{"spec.like", []string{`Invalid value: "1": spec.like in body should match 'Gi$'`}, "Must have the same form as 1Gi."},
	} {
		var causes []metav1.StatusCause
		for _, message := range c.causes {
			causes = append(causes, metav1.StatusCause{Field: c.path, Message: message})
		}
		var got []string
		for _, problem := range New(layout, values.Tree{}).Place(Problems(causes)) {
			got = append(got, problem.Message)
		}
		if !cmp.Equal(got, []string{c.want}) {
			t.Errorf("%q: %q, want %q", c.causes, got, c.want)
		}
	}
}
