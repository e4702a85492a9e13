// Package plan works out which plan an application is on, from its spec and the CEL in its definition's spec.plan.
// It talks to no cluster.
package plan

import (
	"errors"
	"fmt"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition/speccel"
	"github.com/chandler-io/chandler/internal/values"
)

// Program is a definition's plan, compiled. It never changes, and is safe for concurrent use.
type Program struct {
	env        *speccel.Env
	expression *speccel.Expression
	// broken is why the program cannot be evaluated, if it did not compile.
	broken error
}

// Compile type-checks the source against the schema of spec, and reports problems under path. It returns nil for an
// empty source. With problems it still returns a program, whose Evaluate fails, so that a kind can be served anyway.
func Compile(source string, spec *structuralschema.Structural, path *field.Path) (*Program, field.ErrorList) {
	if source == "" {
		return nil, nil
	}
	env, err := speccel.NewEnv(spec)
	if err != nil {
		return &Program{broken: err}, field.ErrorList{field.InternalError(path, err)}
	}
	expression, problem := env.Compile(source, speccel.Text, path)
	if problem != nil {
		return &Program{broken: problem}, field.ErrorList{problem}
	}
	return &Program{env: env, expression: expression}, nil
}

// Evaluate returns the plan of a spec, which is in the storage version and may be nil. The empty name means no plan,
// which is all that a nil Program gives.
func (p *Program) Evaluate(spec values.Tree) (string, error) {
	if p == nil {
		return "", nil
	}
	if p.broken != nil {
		return "", p.broken
	}
	return speccel.Evaluate(p.expression, p.env.Self(spec), toName)
}

func toName(value any) (string, error) {
	name, ok := value.(string)
	switch {
	case !ok:
		return "", errors.New("does not give " + speccel.Text.Name)
	case name == cozyv1.UnknownPlan:
		return "", fmt.Errorf("gives %q, which stands for a plan that could not be worked out", name)
	case len(validation.IsValidLabelValue(name)) > 0:
		return "", fmt.Errorf("gives %.64q, and a plan's name is up to 63 letters and digits, with '-', '_' or '.' between them", name)
	}
	return name, nil
}
