// Package sample makes up values for a schema.
package sample

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
)

// Generator makes values that keep to a schema's types, enums, bounds, formats and patterns. It does not read
// CEL rules or oneOf, so a caller that needs valid values must check them.
type Generator struct {
	random *rand.Rand
	full   bool
	// budget is how many more values the sample may hold.
	budget int
}

// New returns a generator whose values depend on the seed alone.
func New(seed uint64) *Generator { return &Generator{random: rand.New(rand.NewPCG(seed, 0))} }

// Object returns the content of an object, without apiVersion, kind and metadata. If full is set it has every
// declared field; otherwise optional fields come and go.
func (g *Generator) Object(schema *apiextensionsv1.JSONSchemaProps, full bool) map[string]any {
	g.full, g.budget = full, maxValues
	obj := g.object(schema)
	delete(obj, "apiVersion")
	delete(obj, "kind")
	delete(obj, "metadata")
	return obj
}

func pick[T any](g *Generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *Generator) value(s *apiextensionsv1.JSONSchemaProps) any {
	g.budget--
	if s.Nullable && !g.full && g.random.IntN(6) == 0 {
		return nil
	}
	if given := g.given(s); given != nil {
		var value any
		if utiljson.Unmarshal(given.Raw, &value) == nil {
			g.budget -= Size(value) - 1
			return value
		}
	}
	kind := s.Type
	if s.XIntOrString {
		kind = pick(g, "integer", "string")
	} else if kind == "" {
		kind = pick(g, "integer", "string", "boolean")
	}
	switch kind {
	case "object":
		return g.object(s)
	case "array":
		return g.list(s)
	case "integer":
		return g.integer(s)
	case "number":
		return g.number(s)
	case "boolean":
		return g.random.IntN(2) == 0
	}
	text := g.text(s)
	g.budget -= (len(text) + len(s.Pattern)) / bytesPerValue
	return text
}

// given returns one of the values that the schema spells out, or nil to have one made up.
func (g *Generator) given(s *apiextensionsv1.JSONSchemaProps) *apiextensionsv1.JSON {
	if len(s.Enum) > 0 {
		return ptr.To(pick(g, s.Enum...))
	}
	if s.Type == "object" {
		return nil
	}
	return pick(g, s.Default, s.Example, nil)
}

func (g *Generator) object(s *apiextensionsv1.JSONSchemaProps) map[string]any {
	out := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if g.full || slices.Contains(s.Required, name) || g.random.IntN(3) > 0 {
			out[name] = g.value(ptr.To(s.Properties[name]))
		}
	}
	var more *apiextensionsv1.JSONSchemaProps
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		more = s.AdditionalProperties.Schema
	} else if ptr.Deref(s.XPreserveUnknownFields, false) {
		more = &apiextensionsv1.JSONSchemaProps{}
	}
	if more != nil {
		for i := range g.count(s.MinProperties, s.MaxProperties) {
			if g.budget > 0 {
				out["key"+strconv.Itoa(i)] = g.value(more)
			}
		}
	}
	return out
}

func (g *Generator) list(s *apiextensionsv1.JSONSchemaProps) []any {
	item := &apiextensionsv1.JSONSchemaProps{}
	if s.Items != nil && s.Items.Schema != nil {
		item = s.Items.Schema
	}
	out := []any{}
	for range g.count(s.MinItems, s.MaxItems) {
		if g.budget > 0 {
			out = append(out, g.value(item))
		}
	}
	return out
}

func (g *Generator) count(least, most *int64) int {
	n := int64(g.random.IntN(3))
	if g.full {
		n = max(n, 1)
	}
	return int(min(max(n, ptr.Deref(least, 0)), ptr.Deref(most, math.MaxInt64), int64(g.budget)))
}

func (g *Generator) integer(s *apiextensionsv1.JSONSchemaProps) int64 {
	step := max(1, ptr.Deref(s.MultipleOf, 1))
	return int64(g.within(s, pick(g, -1.0, 0, 1, 1, 2, 3, 5, 10, 64, 1500, 65535), step))
}

func (g *Generator) number(s *apiextensionsv1.JSONSchemaProps) any {
	// These are exact in binary, so that arithmetic on them shows no rounding.
	value := g.within(s, pick(g, -0.5, 0, 0.25, 0.5, 1, 1.5, 8, 100), ptr.Deref(s.MultipleOf, 0.25))
	if value == math.Trunc(value) && math.Abs(value) < 1<<53 {
		return int64(value)
	}
	return value
}

// within returns the multiple of step nearest to value that the schema's bounds allow.
func (g *Generator) within(s *apiextensionsv1.JSONSchemaProps, value, step float64) float64 {
	if step <= 0 {
		step = 1
	}
	value = math.Round(value/step) * step
	if s.Minimum != nil && value <= *s.Minimum {
		if value = math.Ceil(*s.Minimum/step) * step; s.ExclusiveMinimum && value == *s.Minimum {
			value += step
		}
	}
	if s.Maximum != nil && value >= *s.Maximum {
		if value = math.Floor(*s.Maximum/step) * step; s.ExclusiveMaximum && value == *s.Maximum {
			value -= step
		}
	}
	return value
}
