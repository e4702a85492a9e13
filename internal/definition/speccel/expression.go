package speccel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"k8s.io/apimachinery/pkg/util/validation/field"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/chandler-io/chandler/internal/values"
)

// Limits on one expression. The cost is in CEL's units, and is a tenth of what a validation rule may take.
const (
	maxLength = 4096
	maxCost   = 100_000
)

// Result is what an expression may give. Any may give dyn, so the caller checks the value too.
type Result struct {
	// Name fits the sentence "... is needed".
	Name  string
	types []*cel.Type
}

// The results that a definition asks for.
var (
	WholeNumber = Result{"a whole number", []*cel.Type{cel.IntType, cel.UintType}}
	Quantity    = Result{"a quantity or a number", []*cel.Type{cel.StringType, cel.IntType, cel.UintType, cel.DoubleType, apiservercel.QuantityType}}
	Condition   = Result{"true or false", []*cel.Type{cel.BoolType}}
	Text        = Result{"a string", []*cel.Type{cel.StringType}}
)

// Expression is compiled CEL. It never changes, and is safe for concurrent use.
type Expression struct {
	// path is the field of the definition that holds it.
	path    *field.Path
	program cel.Program
	// selection is set if the expression does nothing but select a field of self.
	selection values.Path
}

// Compile type-checks the source, which the definition has at path. It returns nil for an empty one.
func (env *Env) Compile(source string, want Result, path *field.Path) (*Expression, *field.Error) {
	switch {
	case source == "":
		return nil, nil
	case len(source) > maxLength:
		return nil, field.TooLong(path, source, maxLength)
	}
	checked, issues := env.cel.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, field.Invalid(path, source,
			fmt.Sprintf("%s (line %d, column %d)", first.Message, max(1, first.Location.Line()), max(0, first.Location.Column())+1))
	}
	if got := checked.OutputType(); !got.IsExactType(cel.DynType) && !slices.ContainsFunc(want.types, got.IsExactType) {
		return nil, field.Invalid(path, source, fmt.Sprintf("gives %s, where %s is needed", got, want.Name))
	}
	program, err := env.cel.Program(checked, cel.CostLimit(maxCost))
	if err != nil {
		return nil, field.Invalid(path, source, err.Error())
	}
	selection, _ := pathFromSelf(checked.NativeRep().Expr())
	return &Expression{path: path, program: program, selection: selection}, nil
}

// Evaluate runs an expression and converts what it gives. An error of either names the expression's field.
func Evaluate[T any](e *Expression, self Self, convert func(any) (T, error)) (result T, _ error) {
	value, _, err := e.program.Eval(self.variables)
	if err == nil {
		result, err = convert(value.Value())
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", e.path, err)
	}
	return result, nil
}

// Holds runs a Condition. One that was left out, and so is nil, holds.
func Holds(e *Expression, self Self) (bool, error) {
	if e == nil {
		return true, nil
	}
	return Evaluate(e, self, func(value any) (bool, error) {
		holds, ok := value.(bool)
		if !ok {
			return false, errors.New("does not give " + Condition.Name)
		}
		return holds, nil
	})
}

// pathFromSelf returns the field that node names, if it is self followed by selections only. They may be optional,
// with a literal for when the field is absent.
func pathFromSelf(node ast.Expr) (values.Path, bool) {
	switch node.Kind() {
	case ast.IdentKind:
		return nil, node.AsIdent() == "self"
	case ast.SelectKind:
		if !node.AsSelect().IsTestOnly() {
			return fieldOf(node.AsSelect().Operand(), node.AsSelect().FieldName())
		}
	case ast.CallKind:
		call := node.AsCall()
		if call.FunctionName() == "orValue" && call.Args()[0].Kind() == ast.LiteralKind {
			return pathFromSelf(call.Target())
		}
		if call.FunctionName() == operators.OptSelect {
			return fieldOf(call.Args()[0], fmt.Sprint(call.Args()[1].AsLiteral().Value()))
		}
	}
	return nil, false
}

func fieldOf(operand ast.Expr, escaped string) (values.Path, bool) {
	parent, fromSelf := pathFromSelf(operand)
	name, spelled := apiservercel.Unescape(escaped)
	if !fromSelf || !spelled {
		return nil, false
	}
	return parent.Child(name), true
}

// Selected returns the field of spec that e is a plain selection of, or nil. E may be nil.
func (e *Expression) Selected() values.Path {
	if e == nil {
		return nil
	}
	return e.selection
}
