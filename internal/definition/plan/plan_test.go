package plan

import (
	"fmt"
	"strings"
	"testing"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chandler-io/chandler/internal/values"
)

func TestEvaluate(t *testing.T) {
	open := &structuralschema.Structural{Generic: structuralschema.Generic{Type: "object"}}
	spec := values.Tree{"plan": "M", "replicas": int64(2)}
	for source, want := range map[string]string{
		"":                                  `"" <nil>`,
		"''":                                `"" <nil>`,
		"self.plan + '-public'":             `"M-public" <nil>`,
		"self.tier":                         "spec.plan: no such key: tier",
		"self.replicas":                     "spec.plan: does not give a string",
		"1":                                 "where a string is needed",
		"self.":                             "Syntax error",
		"'unknown'":                         "stands for a plan that could not be worked out",
		"'two words'":                       "up to 63 letters and digits",
		"'" + strings.Repeat("a", 64) + "'": "up to 63 letters and digits",
	} {
		program, _ := Compile(source, open, field.NewPath("spec", "plan"))
		name, err := program.Evaluate(spec)
		if got := fmt.Sprintf("%q %v", name, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}
