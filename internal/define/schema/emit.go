package schema

import (
	"math"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chandler-io/chandler/internal/values"
)

type props = apiextensionsv1.JSONSchemaProps

var singleTypes = map[types]string{
	tBoolean: "boolean", tInteger: "integer", tFraction: "number", tNumber: "number",
	tString: "string", tArray: "array", tObject: "object",
}

// emitter writes shapes as structural schemas.
type emitter struct {
	detail
	notes []Note
}

// place is where a shape stands.
type place struct {
	// name is the path as notes spell it, with [] for the items of a list and * for the values of a map.
	name  string
	depth int
	// merged is false within lists. Elsewhere Helm merges a value with its default, and null deletes that.
	merged   bool
	required bool
}

func (p place) key(key string) place {
	if p.name != "" {
		key = p.name + "." + key
	}
	return place{name: key, depth: p.depth + 1, merged: p.merged}
}

func (e *emitter) note(level Level, at place, text string) {
	e.notes = append(e.notes, Note{Level: level, Subject: at.name, Text: text})
}

func (e *emitter) emit(s *shape, at place) props {
	if s == nil {
		s = anything()
	}
	for _, why := range s.widenings {
		e.note(Widened, at, why)
	}
	out := props{Nullable: s.nullable(at), Description: e.describe(s, at)}
	if out.XValidations = s.rules; len(s.rules) > 0 && len(s.required) == 0 {
		out.Default = &apiextensionsv1.JSON{Raw: []byte("{}")} // or the rules would not run when spec as a whole is set or removed
	}
	e.emitType(&out, s, at)
	emitScalar(&out, s)
	if s.types.has(tArray) {
		e.emitList(&out, s, at)
	}
	if s.types.has(tObject) {
		e.emitObject(&out, s, at)
	}
	return out
}

func (s *shape) nullable(at place) bool {
	switch {
	case at.depth == 0 || s.passage || (s.dropsNull && s.preset != nil):
		return false
	case s.types.has(tNull):
		return true
	}
	// With no default to delete, null is of no use, and allowing it would weaken required and hide enum.
	return at.merged && (s.hasPreset || s.enum == nil && !at.required)
}

func (e *emitter) emitType(out *props, s *shape, at place) {
	t := s.types &^ tNull
	if out.Type = singleTypes[t]; out.Type != "" {
		return
	}
	if out.XIntOrString = t == tInteger|tString; out.XIntOrString {
		return
	}
	out.XPreserveUnknownFields = new(true)
	switch {
	case s.guessed && !s.unread:
		e.note(Open, at, "the chart does not show the type, so any value is accepted")
	case t == 0:
		e.note(Widened, at, "the chart's schema allows no value here but at most null; left open")
	case t|tNull != tAny && s.enum == nil:
		e.note(Widened, at, "Kubernetes cannot state this choice of types, so any type is accepted")
	}
}

func emitScalar(out *props, s *shape) {
	if s.types.has(tString) {
		out.MinLength, out.MaxLength = s.length.min.count(), s.length.max.count()
		if s.pattern != nil {
			out.Pattern = s.pattern.String()
		}
	}
	if s.types.has(tNumber) {
		out.Minimum, out.ExclusiveMinimum = s.number.min.limit(s.types, math.Ceil)
		out.Maximum, out.ExclusiveMaximum = s.number.max.limit(s.types, math.Floor)
	}
	var enum []apiextensionsv1.JSON
	for _, v := range s.enum {
		enum = append(enum, apiextensionsv1.JSON{Raw: []byte(compact(v))})
	}
	// The API server holds null against an enum even if that lists null, but it skips allOf for null.
	if enum != nil && out.Nullable {
		out.AllOf = []props{{Enum: enum}}
	} else {
		out.Enum = enum
	}
}

func (b bound) count() *int64 {
	if !b.set {
		return nil
	}
	return new(int64(b.value))
}

// limit returns a bound in a form that the API server applies correctly: it truncates a bound to compare
// it with a whole number, and it rejects every value of an integer whose bound is not whole.
func (b bound) limit(t types, inward func(float64) float64) (value *float64, exclusive bool) {
	switch {
	case !b.set:
		return nil, false
	case b.value == math.Trunc(b.value):
		return new(b.value), b.exclusive
	case t.has(tFraction):
		return new(b.value), false
	}
	return new(inward(b.value)), false
}

func (e *emitter) emitList(out *props, s *shape, at place) {
	out.MinItems, out.MaxItems = s.count.min.count(), s.count.max.count()
	items := s.items
	if at.depth >= e.structureDepth {
		items = nil
	}
	if items != nil || out.Type == "array" {
		out.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(e.emit(items, place{name: at.name + "[]", depth: at.depth + 1}))}
	}
}

func (e *emitter) emitObject(out *props, s *shape, at place) {
	if at.depth >= e.structureDepth && !s.guard {
		out.XPreserveUnknownFields = new(true)
		return
	}
	out.Required = s.required
	if len(s.fields) > 0 {
		out.Properties = make(map[string]props, len(s.fields))
	}
	for _, key := range sortedKeys(s.fields) {
		below := at.key(values.Path{key}.String())
		below.required = slices.Contains(s.required, key)
		out.Properties[key] = e.emit(s.fields[key], below)
	}
	e.emitRest(out, s, at)
	if len(s.refused) > 0 {
		out.Not = &props{}
		for _, key := range s.refused {
			out.Not.AnyOf = append(out.Not.AnyOf, props{Required: []string{key}})
		}
	}
}

// emitRest settles the keys that an object does not name.
func (e *emitter) emitRest(out *props, s *shape, at place) {
	switch {
	case s.closed() && len(s.fields) == 0:
		// Without this, an object that declares no fields is taken to be open.
		out.MaxProperties = new(int64(0))
	case s.closed() && out.Type == "" && s.guard:
		out.Type, out.XPreserveUnknownFields = "object", nil // a typeless value keeps every key
	case s.closed() && out.Type == "":
		e.note(Widened, at, "without a type of object, unknown keys cannot be refused")
	case s.closed():
	case s.rest == nil || s.rest.unconstrained() && len(s.rest.widenings) == 0:
		out.XPreserveUnknownFields = new(true)
	case len(s.fields) > 0:
		out.XPreserveUnknownFields = new(true)
		e.note(Widened, at, "Kubernetes cannot check both named keys and all others, so only the named ones are checked")
	default:
		out.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(e.emit(s.rest, at.key("*")))}
	}
}
