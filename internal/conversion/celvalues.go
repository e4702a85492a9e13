package conversion

import (
	"fmt"
	"math"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// activation binds self.
type activation struct{ self any }

func (a *activation) ResolveName(name string) (any, bool) { return a.self, name == "self" }
func (a *activation) Parent() interpreter.Activation      { return nil }

// needsAdapting reports whether adapt could change a value of the shape.
func needsAdapting(s *shape) bool {
	if s == nil {
		return false
	}
	if s.nullable || s.kind == kindNumber || s.kind == kindAny {
		return true
	}
	for _, field := range s.fields {
		if needsAdapting(field) {
			return true
		}
	}
	return needsAdapting(s.elem)
}

// adapt returns a value as expressions see it: a number is a double even when whole, and a null field is absent.
func adapt(value any, s *shape) any {
	switch value := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(value))
		for name, child := range value {
			if child != nil {
				out[name] = adapt(child, s.field(name))
			}
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i, child := range value {
			out[i] = adapt(child, s.item())
		}
		return out
	case int64:
		if s != nil && s.kind == kindNumber {
			return float64(value)
		}
	}
	return value
}

// toJSON returns the result of an expression as decoding its JSON would.
func toJSON(value ref.Val) (any, error) {
	switch value := value.(type) {
	case types.Null:
		return nil, nil
	case types.String, types.Bool, types.Int:
		return value.Value(), nil
	case types.Uint:
		if value <= math.MaxInt64 {
			return int64(value), nil
		}
		return nil, fmt.Errorf("%d is too large for an integer", uint64(value))
	case types.Double:
		return doubleToJSON(float64(value))
	case traits.Mapper:
		return mapToJSON(value)
	case traits.Lister:
		return listToJSON(value)
	}
	return nil, fmt.Errorf("a %s cannot be stored; turn it into a string or a number", value.Type().TypeName())
}

func doubleToJSON(value float64) (any, error) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil, fmt.Errorf("%v cannot be stored", value)
	}
	if whole, ok := integer(value); ok {
		return whole, nil
	}
	return value, nil
}

func mapToJSON(value traits.Mapper) (any, error) {
	out := map[string]any{}
	for it := value.Iterator(); it.HasNext() == types.True; {
		key := it.Next()
		name, ok := key.(types.String)
		if !ok {
			return nil, fmt.Errorf("the key %v is not a string", key)
		}
		child, err := toJSON(value.Get(key))
		if err != nil {
			return nil, err
		}
		out[string(name)] = child
	}
	return out, nil
}

func listToJSON(value traits.Lister) (any, error) {
	out := []any{}
	for it := value.Iterator(); it.HasNext() == types.True; {
		child, err := toJSON(it.Next())
		if err != nil {
			return nil, err
		}
		out = append(out, child)
	}
	return out, nil
}
