package reserves

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	structuralcel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/chandler-io/chandler/internal/values"
)

// Limits on one expression. The cost is in CEL's units, and is a tenth of what a validation rule may take.
const (
	maxLength = 4096
	maxCost   = 100_000
)

// selfType returns the CEL type of a spec, or nil if its schema declares no fields.
func selfType(spec *structuralschema.Structural) *apiservercel.DeclType {
	if !declaresFields(spec) {
		return nil
	}
	// The colon keeps the name apart from anything that an expression can spell.
	return model.SchemaDeclType(spec, false).MaybeAssignTypeName("reserves:self")
}

func declaresFields(spec *structuralschema.Structural) bool {
	return spec.Type == "object" && len(spec.Properties) > 0 && spec.AdditionalProperties == nil
}

// selfValue returns a spec as a value of selfType.
func selfValue(spec values.Tree, schema *structuralschema.Structural) any {
	if !declaresFields(schema) {
		return spec
	}
	return structuralcel.UnstructuredToVal(spec, schema)
}

// newEnv returns the environment of Kubernetes' validation rules, in which self is a spec.
func newEnv(spec *structuralschema.Structural) (*cel.Env, error) {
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
	return set.Env(environment.StoredExpressions)
}

// resultType is what an expression may give. Any may give dyn, which is checked when it runs.
type resultType struct {
	name  string
	types []*cel.Type
}

var (
	wholeNumber = resultType{"a whole number", []*cel.Type{cel.IntType, cel.UintType}}
	quantity    = resultType{"a quantity or a number", []*cel.Type{cel.StringType, cel.IntType, cel.UintType, cel.DoubleType, apiservercel.QuantityType}}
	text        = resultType{"a string", []*cel.Type{cel.StringType}}
)

// expression is compiled CEL.
type expression struct {
	// path is the field of the definition that holds it.
	path    *field.Path
	program cel.Program
	// selection is set if the expression does nothing but select a field of self.
	selection values.Path
}

// compileExpression returns nil for an empty source.
func compileExpression(env *cel.Env, source string, want resultType, path *field.Path) (*expression, *field.Error) {
	switch {
	case source == "":
		return nil, nil
	case len(source) > maxLength:
		return nil, field.TooLong(path, source, maxLength)
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, field.Invalid(path, source,
			fmt.Sprintf("%s (line %d, column %d)", first.Message, max(1, first.Location.Line()), max(0, first.Location.Column())+1))
	}
	if got := checked.OutputType(); !got.IsExactType(cel.DynType) && !slices.ContainsFunc(want.types, got.IsExactType) {
		return nil, field.Invalid(path, source, fmt.Sprintf("gives %s, where %s is needed", got, want.name))
	}
	program, err := env.Program(checked, cel.CostLimit(maxCost))
	if err != nil {
		return nil, field.Invalid(path, source, err.Error())
	}
	selection, _ := pathFromSelf(checked.NativeRep().Expr())
	return &expression{path: path, program: program, selection: selection}, nil
}

// pathFromSelf returns the field that node names, if it is self followed by selections only.
func pathFromSelf(node ast.Expr) (values.Path, bool) {
	if node.Kind() == ast.IdentKind {
		return nil, node.AsIdent() == "self"
	}
	if node.Kind() != ast.SelectKind || node.AsSelect().IsTestOnly() {
		return nil, false
	}
	parent, fromSelf := pathFromSelf(node.AsSelect().Operand())
	name, spelled := apiservercel.Unescape(node.AsSelect().FieldName())
	if !fromSelf || !spelled {
		return nil, false
	}
	return parent.Child(name), true
}

// selected returns the field of spec that e is a plain selection of, or nil.
func (e *expression) selected() values.Path {
	if e == nil {
		return nil
	}
	return e.selection
}
