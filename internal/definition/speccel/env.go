// Package speccel compiles and runs the CEL in a definition that asks about an application's spec, which it calls self.
package speccel

import (
	"fmt"

	"github.com/google/cel-go/cel"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	structuralcel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/chandler-io/chandler/internal/values"
)

// Env is the environment of Kubernetes' validation rules, in which self is a spec of one schema.
type Env struct {
	cel    *cel.Env
	schema *structuralschema.Structural
}

// NewEnv returns the environment for the schema of spec.
func NewEnv(spec *structuralschema.Structural) (*Env, error) {
	options := environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		EnvOptions:        []cel.EnvOption{cel.Variable("self", cel.DynType)},
	}
	if self := selfType(spec); self != nil {
		options.EnvOptions = []cel.EnvOption{cel.Variable("self", self.CelType())}
		options.DeclTypes = []*apiservercel.DeclType{self}
	}
	set, err := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).Extend(options)
	if err != nil {
		return nil, fmt.Errorf("declaring the type of self: %w", err)
	}
	env, err := set.Env(environment.StoredExpressions)
	return &Env{cel: env, schema: spec}, err
}

// selfType returns the CEL type of a spec, or nil if its schema declares no fields.
func selfType(spec *structuralschema.Structural) *apiservercel.DeclType {
	if !declaresFields(spec) {
		return nil
	}
	// The colon keeps the name apart from anything that an expression can spell.
	return model.SchemaDeclType(spec, false).MaybeAssignTypeName("spec:self")
}

func declaresFields(spec *structuralschema.Structural) bool {
	return spec.Type == "object" && len(spec.Properties) > 0 && spec.AdditionalProperties == nil
}

// Self is a spec that expressions can be run on.
type Self struct{ variables map[string]any }

// Self fills the schema's defaults into a copy of spec, which may be nil.
func (env *Env) Self(spec values.Tree) Self {
	filled := env.withDefaults(spec)
	if !declaresFields(env.schema) {
		return Self{map[string]any{"self": filled}}
	}
	return Self{map[string]any{"self": structuralcel.UnstructuredToVal(filled, env.schema)}}
}

func (env *Env) withDefaults(spec values.Tree) values.Tree {
	if spec == nil {
		spec, _ = env.schema.Default.Object.(values.Tree)
	}
	filled := values.Tree{}
	if spec != nil {
		filled = runtime.DeepCopyJSON(spec)
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(filled, env.schema)
	defaulting.Default(filled, env.schema)
	return filled
}
