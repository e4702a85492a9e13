package schema

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"unicode/utf8"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// types is a set of JSON types.
type types uint8

const (
	tNull types = 1 << iota
	tBoolean
	tInteger
	tFraction
	tString
	tArray
	tObject

	tNumber = tInteger | tFraction
	tAny    = tNull | tBoolean | tNumber | tString | tArray | tObject
)

func (t types) has(other types) bool { return t&other != 0 }

func typeOf(v any) types {
	switch v := plain(v).(type) {
	case nil:
		return tNull
	case bool:
		return tBoolean
	case float64:
		if v == math.Trunc(v) {
			return tInteger
		}
		return tFraction
	case string:
		return tString
	case []any:
		return tArray
	default:
		return tObject
	}
}

// plain gives every number the type float64, so that equal scalars compare equal.
func plain(v any) any {
	switch n := v.(type) {
	case int64:
		return float64(n)
	case interface{ Float64() (float64, error) }:
		f, _ := n.Float64() // a number out of range becomes an infinity
		return f
	}
	return v
}

// shape is a set of JSON values. As in JSON Schema, a constraint binds only values of its own type.
// Shapes form a tree: none has two parents, so each may be changed in place.
type shape struct {
	types types
	// enum, unless nil, lists the scalars allowed besides null.
	enum []any

	number  interval
	length  interval
	pattern *regexp.Regexp

	count interval
	// items is nil when a list may hold anything.
	items *shape

	fields map[string]*shape
	// rest is the shape of keys not in fields: nil allows anything, and a shape without types nothing.
	rest     *shape
	required []string
	// refused keys may not be set, although the object is open.
	refused []string

	description string
	// preset is the chart's default, if hasPreset.
	preset    any
	hasPreset bool
	// widenings say what the chart's schema demands and this shape does not.
	widenings []string
	// guessed shapes come from values.yaml alone.
	guessed bool
	// unread shapes stand for a part of the chart's schema that was not read.
	unread bool
	// guard marks an object that keeps tenants from some value, and so may never be simplified away.
	guard bool
	// passage marks an object that only leads to exposed values. Null would delete its other keys too.
	passage bool
	// dropsNull marks a value that CEL reads, or an object on the way to one.
	dropsNull bool
	// remark is added to the description.
	remark string
	rules  apiextensionsv1.ValidationRules
}

func anything() *shape { return &shape{types: tAny} }

func nothing() *shape { return &shape{} }

func unread(why string) *shape { return &shape{types: tAny, unread: true, widenings: []string{why}} }

func (s *shape) widen(why ...string) {
	for _, text := range why {
		if !slices.Contains(s.widenings, text) {
			s.widenings = append(s.widenings, text)
		}
	}
}

func (s *shape) closed() bool { return s.rest != nil && s.rest.types == 0 }

// unconstrained reports whether s is known to allow every value.
func (s *shape) unconstrained() bool {
	return s.types == tAny && s.enum == nil && s.pattern == nil && s.items == nil && s.rest == nil &&
		s.number.unbounded() && s.length.unbounded() && s.count.unbounded() && len(s.fields)+len(s.required) == 0
}

func (s *shape) setField(key string, field *shape) *shape {
	if s.fields == nil {
		s.fields = map[string]*shape{}
	}
	s.fields[key] = field
	return field
}

// field returns the shape of a key, and first declares it if need be.
func (s *shape) field(key string) *shape {
	switch {
	case s.fields[key] != nil:
		return s.fields[key]
	case s.rest == nil || s.closed():
		return s.setField(key, &shape{types: tAny, guessed: true})
	default:
		return s.setField(key, s.rest.clone())
	}
}

func (s *shape) unrequire(key string) {
	s.required = slices.DeleteFunc(s.required, func(name string) bool { return name == key })
}

func (s *shape) clone() *shape {
	if s == nil {
		return nil
	}
	c := *s
	c.enum, c.required, c.widenings = slices.Clone(s.enum), slices.Clone(s.required), slices.Clone(s.widenings)
	c.items, c.rest, c.fields = s.items.clone(), s.rest.clone(), maps.Clone(s.fields)
	for key, field := range c.fields {
		c.fields[key] = field.clone()
	}
	return &c
}

func (s *shape) size() int {
	if s == nil {
		return 0
	}
	n := 1 + s.bulk() + s.items.size() + s.rest.size()
	for _, field := range s.fields {
		n += field.size()
	}
	return n
}

// admits reports whether v, taken as a whole, is in s. A nil shape admits everything.
func (s *shape) admits(v any) bool {
	if s == nil {
		return true
	}
	if v = plain(v); !s.types.has(typeOf(v)) {
		return false
	}
	switch v := v.(type) {
	case nil:
		return true
	case []any:
		return s.count.holds(float64(len(v))) && !slices.ContainsFunc(v, func(item any) bool { return !s.items.admits(item) })
	case map[string]any:
		return s.admitsObject(v)
	case float64:
		if !s.number.holds(v) {
			return false
		}
	case string:
		if !s.length.holds(float64(utf8.RuneCountInString(v))) || s.pattern != nil && !s.pattern.MatchString(v) {
			return false
		}
	}
	return s.enum == nil || slices.Contains(s.enum, v)
}

func (s *shape) admitsObject(object map[string]any) bool {
	for key, v := range object {
		field, declared := s.fields[key]
		if !declared {
			field = s.rest
		}
		if !field.admits(v) {
			return false
		}
	}
	return !slices.ContainsFunc(s.required, func(key string) bool { _, set := object[key]; return !set })
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
