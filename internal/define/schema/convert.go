package schema

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxSchemaDepth bounds how many schemas may enclose or refer to one another.
const maxSchemaDepth = 56

// maxExact is the largest magnitude at which a float64 holds every whole number.
const maxExact = 1 << 53

var typeNames = map[string]types{
	"null": tNull, "boolean": tBoolean, "integer": tInteger, "number": tNumber,
	"string": tString, "array": tArray, "object": tObject,
}

// converter turns a compiled JSON Schema into a shape that holds every value that the schema accepts.
type converter struct {
	*builder
	enclosing []*jsonschema.Schema
}

// convert returns nil, which holds every value, for a nil schema.
func (c *converter) convert(schema *jsonschema.Schema) *shape {
	if schema == nil {
		return nil
	}
	if s := c.shortcut(schema); s != nil {
		return s
	}
	c.enclosing = append(c.enclosing, schema)
	defer func() { c.enclosing = c.enclosing[:len(c.enclosing)-1] }()

	s := scalarShape(schema)
	c.addItems(s, schema)
	c.addFields(s, schema)
	if dropped := uncheckedKeywords(schema); len(dropped) > 0 {
		s.widen("only Helm checks " + strings.Join(dropped, ", "))
	}
	if schema.Enum != nil {
		s = c.intersect(s, enumShape(schema.Enum.Values))
	}
	if schema.Const != nil {
		s = c.intersect(s, enumShape([]any{*schema.Const}))
	}
	c.budget -= s.bulk()
	return c.addCombinators(s, schema)
}

// shortcut returns the shape of a schema that need not, or cannot, be looked into.
func (c *converter) shortcut(schema *jsonschema.Schema) *shape {
	c.budget--
	target, isUnread := unreadTarget(schema)
	switch {
	case isUnread && strings.HasPrefix(target, "http"):
		return unread("$ref to " + target + " was not fetched (--fetch-refs does that); left open")
	case isUnread:
		return unread("$ref to " + target + " leads outside the schema; left open")
	case schema.Bool != nil && *schema.Bool:
		return anything()
	case schema.Bool != nil:
		return nothing()
	case slices.Contains(c.enclosing, schema):
		return unread("the schema is recursive; left open from here on")
	case c.budget <= 0 || len(c.enclosing) >= maxSchemaDepth:
		return unread(tooLarge)
	}
	return nil
}

func (c *converter) addCombinators(s *shape, schema *jsonschema.Schema) *shape {
	if schema.Ref != nil && schema.DraftVersion < 2019 { // an if beside it is compiled, but never applied
		return c.intersect(s, c.convert(schema.Ref))
	}
	for _, part := range append([]*jsonschema.Schema{schema.Ref}, schema.AllOf...) {
		s = c.intersect(s, c.convert(part))
	}
	if schema.RecursiveRef != nil || schema.DynamicRef != nil {
		s = c.intersect(s, unread("a dynamic reference is not followed; left open"))
	}
	s = c.intersect(s, c.either(schema.AnyOf, "the alternatives of anyOf are merged"))
	s = c.intersect(s, c.either(schema.OneOf, "the alternatives of oneOf are merged"))
	if schema.Then != nil || schema.Else != nil {
		// Whichever way the condition goes, one of the branches holds.
		s = c.intersect(s, c.unite(c.convert(schema.Then), c.convert(schema.Else)))
	}
	for _, key := range sortedKeys(schema.DependentSchemas) {
		s = c.intersect(s, c.unite(c.convert(schema.DependentSchemas[key]), nil)) // for the keys that it names
	}
	return s
}

// either unites alternatives, and gives the reason if that lets in more than they do.
func (c *converter) either(alternatives []*jsonschema.Schema, reason string) *shape {
	if len(alternatives) == 0 {
		return nil
	}
	united := nothing()
	for _, schema := range alternatives {
		next := cmp.Or(c.convert(schema), anything())
		if !unitesExactly(united, next) {
			united.widen(reason)
		}
		united = c.unite(united, next)
	}
	return united
}

func (c *converter) addItems(s *shape, schema *jsonschema.Schema) {
	tuple, rest := schema.PrefixItems, schema.Items2020
	switch items := schema.Items.(type) {
	case *jsonschema.Schema:
		rest = items
	case []*jsonschema.Schema:
		tuple, rest = items, asSchema(schema.AdditionalItems)
	}
	if len(tuple) == 0 {
		s.items = c.convert(rest)
		return
	}
	s.items = c.either(append(slices.Clone(tuple), rest), "the items of a tuple are not told apart by position")
}

func (c *converter) addFields(s *shape, schema *jsonschema.Schema) {
	for _, key := range sortedKeys(schema.Properties) {
		s.setField(key, c.convert(schema.Properties[key]))
	}
	s.required = slices.Compact(slices.Sorted(slices.Values(schema.Required)))
	s.rest = c.convert(asSchema(schema.AdditionalProperties))
	byText := func(x, y jsonschema.Regexp) int { return strings.Compare(x.String(), y.String()) }
	for _, pattern := range slices.SortedFunc(maps.Keys(schema.PatternProperties), byText) {
		s.widen("patternProperties: any key is accepted")
		if s.rest != nil {
			s.rest = c.unite(s.rest, c.convert(schema.PatternProperties[pattern]))
		}
	}
	if len(schema.PatternProperties) > 0 && s.rest == nil {
		s.rest = anything() // unlike nil, this says that the chart expects further keys
	}
}

// asSchema reads a keyword that holds nothing, a boolean or a schema.
func asSchema(keyword any) *jsonschema.Schema {
	if allowed, isBool := keyword.(bool); isBool && !allowed {
		return &jsonschema.Schema{Bool: &allowed}
	}
	schema, _ := keyword.(*jsonschema.Schema)
	return schema
}

// scalarShape converts the keywords that hold no further schemas.
func scalarShape(schema *jsonschema.Schema) *shape {
	s := &shape{types: tAny, description: cmp.Or(schema.Description, schema.Title)}
	if schema.Types != nil && !schema.Types.IsEmpty() {
		s.types = 0
		for _, name := range schema.Types.ToStrings() {
			s.types |= typeNames[name]
		}
	}
	s.number = interval{s.numberBound(schema.Minimum, false), s.numberBound(schema.Maximum, false)}.
		intersect(interval{s.numberBound(schema.ExclusiveMinimum, true), s.numberBound(schema.ExclusiveMaximum, true)})
	s.length = interval{countBound(schema.MinLength), countBound(schema.MaxLength)}
	s.count = interval{countBound(schema.MinItems), countBound(schema.MaxItems)}
	switch pattern := schema.Pattern.(type) {
	case *regexp.Regexp:
		s.pattern = pattern
	case foreignRegexp:
		s.widen("the pattern is not a Go regular expression, so it is dropped; Helm may refuse the chart for it")
	}
	return s
}

func (s *shape) numberBound(limit *big.Rat, exclusive bool) bound {
	if limit == nil {
		return bound{}
	}
	value, _ := limit.Float64()
	if math.Abs(value) >= maxExact {
		s.widen("only Helm checks a bound this large")
		return bound{}
	}
	if exclusive && !limit.IsInt() && s.types.has(tFraction) {
		s.widen("a bound with a fraction is taken to include its own value")
	}
	return bound{set: true, value: value, exclusive: exclusive}
}

func countBound(limit *int) bound {
	if limit == nil || *limit < 0 || int64(*limit) >= maxExact {
		return bound{}
	}
	return bound{set: true, value: float64(*limit)}
}

func enumShape(values []any) *shape {
	s, comparable := nothing(), true
	for _, v := range values {
		v = plain(v)
		s.types |= typeOf(v)
		if n, _ := v.(float64); typeOf(v).has(tArray|tObject) || math.Abs(n) >= maxExact {
			comparable = false
		} else if v != nil {
			s.enum = append(s.enum, v)
		}
	}
	if !comparable {
		s.enum = nil
		s.widen("only Helm checks an enum or const of lists, objects or very large numbers")
	}
	return s
}

// uncheckedKeywords names the keywords of a schema that a structural schema has no faithful form for.
func uncheckedKeywords(schema *jsonschema.Schema) []string {
	present := map[string]bool{
		"contains":              schema.Contains != nil,
		"dependencies":          len(schema.Dependencies)+len(schema.DependentRequired)+len(schema.DependentSchemas) > 0,
		"format":                schema.Format != nil,
		"if":                    schema.If != nil,
		"maxProperties":         schema.MaxProperties != nil,
		"minProperties":         schema.MinProperties != nil,
		"multipleOf":            schema.MultipleOf != nil,
		"not":                   schema.Not != nil,
		"propertyNames":         schema.PropertyNames != nil,
		"unevaluatedItems":      schema.UnevaluatedItems != nil,
		"unevaluatedProperties": schema.UnevaluatedProperties != nil,
		"uniqueItems":           schema.UniqueItems,
	}
	return slices.DeleteFunc(sortedKeys(present), func(keyword string) bool { return !present[keyword] })
}
