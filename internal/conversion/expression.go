package conversion

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/chandler-io/chandler/internal/values"
)

// Limits on one expression. Costs are in CEL's units, of which a million take about a tenth of a second.
const (
	maxExpressionLength = 8192
	maxEstimatedCost    = 10_000_000
	maxRuntimeCost      = celconfig.PerCallLimit
	// Charts seldom bound their lists and strings, so the estimate assumes these sizes where a schema is silent.
	// The runtime limit stops a loop over more.
	assumedItems  = 256
	assumedLength = 1024
)

// expression is compiled CEL.
type expression struct {
	source  string
	program cel.Program
	// inputs are the fields of self that it reads.
	inputs []values.Path
	// selected are the names of all fields that it asks for, those of list items included.
	selected []string
}

func compileExpression(env *cel.Env, provider *typeProvider, source string, want *shape, maxCost uint64) (*expression, error) {
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("%s (line %d, column %d)", first.Message, max(1, first.Location.Line()), max(0, first.Location.Column())+1)
	}
	if !provider.assignable(checked.OutputType(), want) {
		return nil, fmt.Errorf("gives %s, where %s is needed", checked.OutputType(), want)
	}
	estimator := &library.CostEstimator{SizeEstimator: sizeEstimator{provider.root}}
	cost, err := env.EstimateCost(checked, estimator)
	if err != nil {
		return nil, err
	}
	if cost.Max > maxCost {
		return nil, fmt.Errorf("its estimated cost of %d is over the limit of %d; simplify it, or set maxItems and maxLength on what it reads",
			cost.Max, maxCost)
	}
	e := &expression{source: source}
	root := ast.NavigateAST(checked.NativeRep())
	e.findInputs(root)
	options := []cel.ProgramOption{cel.EvalOptions(cel.OptOptimize)}
	// Counting costs more than most expressions do, and can only stop one between calls: it is for loops.
	if len(ast.MatchDescendants(root, ast.KindMatcher(ast.ComprehensionKind))) > 0 {
		options = append(options, cel.CostTracking(estimator), cel.CostLimit(maxRuntimeCost))
	}
	e.program, err = env.Program(checked, options...)
	return e, err
}

func (e *expression) findInputs(node ast.NavigableExpr) {
	if path, ok := pathFromSelf(node); ok {
		e.selected = append(e.selected, path...)
		if !slices.ContainsFunc(e.inputs, func(known values.Path) bool { return slices.Equal(known, path) }) {
			e.inputs = append(e.inputs, path)
		}
		return
	}
	if _, name, ok := selection(node); ok {
		e.selected = append(e.selected, name)
	}
	for _, child := range node.Children() {
		e.findInputs(child)
	}
}

// pathFromSelf returns the field that node names, if it is self followed by selections only.
func pathFromSelf(node ast.Expr) (values.Path, bool) {
	if node.Kind() == ast.IdentKind {
		return nil, node.AsIdent() == "self"
	}
	operand, name, ok := selection(node)
	if !ok {
		return nil, false
	}
	path, ok := pathFromSelf(operand)
	return append(path, name), ok
}

// selection takes apart x.name, x.?name, x['name'] and x[?'name'].
func selection(node ast.Expr) (operand ast.Expr, name string, ok bool) {
	if node.Kind() == ast.SelectKind {
		return node.AsSelect().Operand(), node.AsSelect().FieldName(), true
	}
	if node.Kind() != ast.CallKind {
		return nil, "", false
	}
	switch call := node.AsCall(); call.FunctionName() {
	case operators.OptSelect, operators.Index, operators.OptIndex:
		key, ok := call.Args()[1].AsLiteral().(types.String)
		return call.Args()[0], string(key), ok
	}
	return nil, "", false
}

// eval returns an empty slot if the expression needs a field that is absent, or gives an empty optional.
func (e *expression) eval(self *activation) (slot, error) {
	result, _, err := e.program.Eval(self)
	if err != nil {
		// CEL has no error type for this. A key that the expression does not spell out is data, such as a value
		// missing from a lookup table, and that is a real failure.
		if key, ok := strings.CutPrefix(err.Error(), "no such key: "); ok && slices.Contains(e.selected, key) {
			return slot{}, nil
		}
		return slot{}, err
	}
	if optional, ok := result.(*types.Optional); ok {
		if !optional.HasValue() {
			return slot{}, nil
		}
		result = optional.GetValue()
	}
	value, err := toJSON(result)
	return filled(value), err
}

// read returns the expression's inputs in doc.
func (e *expression) read(doc map[string]any) []slot {
	read := make([]slot, len(e.inputs), len(e.inputs)+1)
	for i, path := range e.inputs {
		read[i] = filled(doc).at(path)
	}
	return read
}

// fingerprint digests the expression together with its inputs in doc.
func (e *expression) fingerprint(doc map[string]any) string {
	return digest(append(e.read(doc), filled(e.source))...)
}

// sizeEstimator gives CEL's cost estimate the sizes that a schema allows.
type sizeEstimator struct{ root *shape }

func (z sizeEstimator) EstimateSize(node checker.AstNode) *checker.SizeEstimate {
	if path := node.Path(); len(path) > 0 && path[0] == "self" {
		s := z.root
		for _, name := range path[1:] {
			switch name {
			case "@items":
				s = s.item()
			case "@keys":
				s = nil
			default:
				s = s.field(name)
			}
		}
		if s != nil && s.maxSize > 0 {
			return &checker.SizeEstimate{Max: s.maxSize}
		}
	}
	if node.Type().Kind() == types.StringKind {
		return &checker.SizeEstimate{Max: assumedLength}
	}
	return &checker.SizeEstimate{Max: assumedItems}
}

func (sizeEstimator) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}
