package lint

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

type schema = apiextensionsv1.JSONSchemaProps

// change is a way in which a schema refuses, drops or reads differently what an earlier one took.
type change struct {
	path, text string
	losesData  bool
}

// compareSchemas returns the breaking changes from one schema to another, in a stable order.
func compareSchemas(was, is *schema) []change {
	var changes []change
	comparison{changes: &changes}.compare(was, is)
	return changes
}

// comparison is a position in two schemas.
type comparison struct {
	path    string
	changes *[]change
}

func (c comparison) at(suffix string) comparison {
	c.path = strings.TrimPrefix(c.path+suffix, ".")
	return c
}

func (c comparison) breaks(format string, args ...any) {
	*c.changes = append(*c.changes, change{path: cmp.Or(c.path, "the object"), text: fmt.Sprintf(format, args...)})
}

func (c comparison) loses(text string) {
	c.breaks("%s", text)
	(*c.changes)[len(*c.changes)-1].losesData = true
}

func (c comparison) compare(was, is *schema) {
	before, after := typeOf(was), typeOf(is)
	widened := after == "any" || before == "integer" && after == "number" ||
		after == "int-or-string" && (before == "integer" || before == "string")
	if before != after && !widened {
		c.breaks("type changed from %s to %s", before, after)
		return
	}
	c.compareValues(was, is)
	c.compareBounds(was, is)
	c.compareRules(was, is)
	c.compareFields(was, is)
	if was.Items != nil && was.Items.Schema != nil && is.Items != nil && is.Items.Schema != nil {
		c.at("[*]").compare(was.Items.Schema, is.Items.Schema)
	}
}

func typeOf(s *schema) string {
	if s.XIntOrString {
		return "int-or-string"
	}
	return cmp.Or(s.Type, "any")
}

func (c comparison) compareValues(was, is *schema) {
	if was.Nullable && !is.Nullable {
		c.breaks("no longer nullable")
	}
	if before, after := spell(was.Default), spell(is.Default); before != after {
		c.breaks("default changed from %s to %s", before, after)
	}
	if len(was.Enum) == 0 && len(is.Enum) > 0 {
		c.breaks("now limited to an enum")
	}
	for _, value := range was.Enum {
		if len(is.Enum) > 0 && !slices.ContainsFunc(is.Enum, func(other apiextensionsv1.JSON) bool { return spell(&value) == spell(&other) }) {
			c.breaks("enum value %s removed", spell(&value))
		}
	}
	if is.Pattern != "" && is.Pattern != was.Pattern {
		c.breaks("pattern changed from %q to %q", was.Pattern, is.Pattern)
	}
	if is.Format != "" && is.Format != was.Format && (was.Format != "int32" || is.Format != "int64") {
		c.breaks("format changed from %q to %q", was.Format, is.Format)
	}
}

func spell(value *apiextensionsv1.JSON) string {
	if value == nil {
		return "none"
	}
	return compact(value)
}

func (c comparison) compareBounds(was, is *schema) {
	compareBound(c, "minimum", 1, was.Minimum, is.Minimum)
	compareBound(c, "maximum", -1, was.Maximum, is.Maximum)
	compareBound(c, "minLength", 1, positive(was.MinLength), positive(is.MinLength))
	compareBound(c, "maxLength", -1, was.MaxLength, is.MaxLength)
	compareBound(c, "minItems", 1, positive(was.MinItems), positive(is.MinItems))
	compareBound(c, "maxItems", -1, was.MaxItems, is.MaxItems)
	compareBound(c, "minProperties", 1, positive(was.MinProperties), positive(is.MinProperties))
	compareBound(c, "maxProperties", -1, was.MaxProperties, is.MaxProperties)
	if is.ExclusiveMinimum && !was.ExclusiveMinimum && ptr.Equal(was.Minimum, is.Minimum) {
		c.breaks("minimum is now exclusive")
	}
	if is.ExclusiveMaximum && !was.ExclusiveMaximum && ptr.Equal(was.Maximum, is.Maximum) {
		c.breaks("maximum is now exclusive")
	}
	if is.MultipleOf != nil && (was.MultipleOf == nil || math.Mod(*was.MultipleOf, *is.MultipleOf) != 0) {
		c.breaks("must now be a multiple of %v", *is.MultipleOf)
	}
}

// compareBound reports a bound that is new, or has moved in the tighter direction (1 for up, -1 for down).
func compareBound[T int64 | float64](c comparison, name string, tighter int, was, is *T) {
	switch {
	case is == nil:
	case was == nil:
		c.breaks("%s %v added", name, *is)
	case cmp.Compare(*is, *was) == tighter:
		c.breaks("%s tightened from %v to %v", name, *was, *is)
	}
}

func positive(bound *int64) *int64 {
	if ptr.Deref(bound, 0) <= 0 {
		return nil
	}
	return bound
}

func (c comparison) compareRules(was, is *schema) {
	for _, rule := range is.XValidations {
		if !slices.ContainsFunc(was.XValidations, func(old apiextensionsv1.ValidationRule) bool { return old.Rule == rule.Rule }) {
			c.breaks("validation rule added: %s", rule.Rule)
		}
	}
	logic := func(s *schema) schema { return schema{AllOf: s.AllOf, AnyOf: s.AnyOf, OneOf: s.OneOf, Not: s.Not} }
	if !is.XIntOrString && !reflect.DeepEqual(logic(is), schema{}) && !reflect.DeepEqual(logic(was), logic(is)) {
		c.breaks("allOf, anyOf, oneOf or not changed")
	}
	if ptr.Deref(was.XListType, "atomic") != ptr.Deref(is.XListType, "atomic") || !slices.Equal(was.XListMapKeys, is.XListMapKeys) ||
		ptr.Deref(was.XMapType, "granular") != ptr.Deref(is.XMapType, "granular") {
		c.breaks("merges differently: its list type, map type or keys changed")
	}
}

func (c comparison) compareFields(was, is *schema) {
	for _, name := range is.Required {
		if !slices.Contains(was.Required, name) && is.Properties[name].Default == nil {
			c.at("." + name).breaks("now required")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was.Properties)) {
		before := was.Properties[name]
		if after, kept := is.Properties[name]; kept {
			c.at("."+name).compare(&before, &after)
		} else if others(is) != nil {
			before.Default = nil
			c.at("."+name).compare(&before, others(is))
		} else if !c.implicit(name) {
			c.at("." + name).loses("removed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(is.Properties)) {
		if _, declared := was.Properties[name]; !declared && others(was) != nil && !c.implicit(name) {
			after := is.Properties[name]
			c.at("."+name).compare(others(was), &after)
		}
	}
	switch before, after := others(was), others(is); {
	case before != nil && after == nil:
		c.at(".*").loses("undeclared fields are now dropped")
	case before != nil && (before != anything || after != anything):
		c.at(".*").compare(before, after)
	}
}

// implicit reports whether an object has a field whether or not its schema declares it.
func (c comparison) implicit(name string) bool {
	return c.path == "" && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name)
}

var anything = &schema{Nullable: true, XPreserveUnknownFields: ptr.To(true)}

// others returns the schema of an object's undeclared fields, or nil if they are pruned.
func others(s *schema) *schema {
	switch more := s.AdditionalProperties; {
	case more != nil && more.Schema != nil:
		return more.Schema
	case more != nil && more.Allows, ptr.Deref(s.XPreserveUnknownFields, false):
		return anything
	}
	return nil
}
