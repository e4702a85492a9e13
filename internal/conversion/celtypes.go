package conversion

import (
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/ext"
	"k8s.io/apiserver/pkg/cel/library"
)

// baseEnv is the CEL of Kubernetes' validation rules, except that a literal may mix types, as objects do.
var baseEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.EagerlyValidateDeclarations(true), cel.DefaultUTCTimeZone(true), cel.CrossTypeNumericComparisons(true),
		cel.OptionalTypes(), cel.EnableIdentifierEscapeSyntax(),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		ext.Strings(ext.StringsVersion(2)), ext.Sets(), ext.TwoVarComprehensions(), ext.Lists(ext.ListsVersion(3)),
		library.URLs(), library.Regex(), library.Lists(library.ListsVersion(1)), library.Quantity(),
		library.IP(), library.CIDR(), library.SemverLib(library.SemverVersion(1)),
	)
})

// newEnv returns an environment in which self is an object of a version.
func newEnv(version string, root *shape) (*cel.Env, *typeProvider, error) {
	base, err := baseEnv()
	if err != nil {
		return nil, nil, err
	}
	provider := &typeProvider{Provider: base.CELTypeProvider(), root: root, objects: map[string]objectType{}}
	// The colon keeps the names of types apart from anything that an expression can spell.
	self := provider.declare(version+":self", root)
	env, err := base.Extend(cel.CustomTypeProvider(provider), cel.Variable("self", self))
	return env, provider, err
}

// typeProvider tells CEL's type checker about the objects of one version.
type typeProvider struct {
	types.Provider
	root    *shape
	objects map[string]objectType
}

type objectType struct {
	shape  *shape
	fields map[string]*types.Type
}

var scalarTypes = map[kind]*types.Type{
	kindString: types.StringType, kindInteger: types.IntType, kindNumber: types.DoubleType, kindBoolean: types.BoolType,
}

func (p *typeProvider) declare(name string, s *shape) *types.Type {
	switch {
	case scalarTypes[s.kind] != nil:
		return scalarTypes[s.kind]
	case s.kind == kindArray:
		return types.NewListType(p.declare(name+"[]", s.elem))
	case s.kind != kindObject:
		return types.DynType
	case len(s.fields) == 0 && s.elem != nil:
		return types.NewMapType(types.StringType, p.declare(name+"[]", s.elem))
	}
	object := objectType{shape: s, fields: map[string]*types.Type{}}
	for field, child := range s.fields {
		object.fields[field] = p.declare(name+"."+field, child)
	}
	p.objects[name] = object
	return types.NewObjectType(name)
}

// FindStructType implements types.Provider.
func (p *typeProvider) FindStructType(name string) (*types.Type, bool) {
	if _, ok := p.objects[name]; ok {
		return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
	}
	return p.Provider.FindStructType(name)
}

// FindStructFieldType implements types.Provider.
func (p *typeProvider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	object, ok := p.objects[name]
	switch {
	case !ok:
		return p.Provider.FindStructFieldType(name, field)
	case object.fields[field] != nil:
		return &types.FieldType{Type: object.fields[field]}, true
	}
	return &types.FieldType{Type: types.DynType}, object.shape.elem != nil
}

// assignable reports whether values of a CEL type can be stored in a field.
func (p *typeProvider) assignable(t *types.Type, to *shape) bool {
	if to.kind == kindAny {
		return true
	}
	switch t.Kind() {
	case types.DynKind, types.AnyKind, types.TypeParamKind, types.NullTypeKind:
		return true
	case types.StringKind:
		return to.admits("")
	case types.BoolKind:
		return to.admits(true)
	case types.IntKind, types.UintKind:
		return to.admits(int64(0))
	case types.DoubleKind:
		return to.admits(0.5)
	case types.ListKind:
		return to.kind == kindArray && p.assignable(t.Parameters()[0], to.elem)
	case types.MapKind:
		return to.kind == kindObject && (len(to.fields) > 0 || to.elem == nil || p.assignable(t.Parameters()[1], to.elem))
	case types.StructKind:
		object, ok := p.objects[t.TypeName()]
		return ok && object.shape.overlaps(to)
	}
	return t.TypeName() == types.OptionalType.TypeName() && p.assignable(t.Parameters()[0], to)
}
