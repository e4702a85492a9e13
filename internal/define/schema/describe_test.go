package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestDescriptions(t *testing.T) {
	const values = `
###########
# How many copies run.
# Use three in production.
replicas: 1

# A heading, far from any key.

bare: true
beside: a # Said beside it  # @schema type:string
# Not for readers.
# @schema
# type: string
# @schema
# -- (string) The log level
# @default -- computed
level: info
examples: {}
  # team: a
# limits:
#   cpu: 1
after: null
## @param image.tag [nullable] Tag of the image
## @param {string} image.pull - When to pull
##
image:
  tag: v1
  pull: Always
# From the comment.
declared: fast
# See https://example.com/docs
link: 1
---
# In a second document
later: [1]
`
	chart := chartOf(t, values, `{properties: {declared: {description: From the schema, default: wrong, enum: [fast, safe]}}}`)
	chart.Values["later"] = []any{1.0}
	result, err := Build(chart, Options{})
	must(t, err)
	for path, want := range map[string]string{
		"replicas":   "How many copies run. Use three in production. Chart default: 1",
		"bare":       "Chart default: true",
		"beside":     `Said beside it. Chart default: "a"`,
		"level":      `The log level. Chart default: "info"`,
		"examples":   "Chart default: {}",
		"after":      "",
		"image":      "",
		"image.tag":  `Tag of the image. Chart default: "v1"`,
		"image.pull": `When to pull. Chart default: "Always"`,
		"declared":   `From the schema. One of: "fast","safe". Chart default: "fast"`,
		"link":       "See https://example.com/docs\nChart default: 1",
		"later":      "In a second document. Chart default: [1]",
	} {
		field := result.Schema
		for _, key := range paths(t, path)[0] {
			field = field.Properties[key]
		}
		if field.Description != want {
			t.Errorf("%s: got %q, want %q", path, field.Description, want)
		}
	}
}

// Whatever the limit, a schema stays within it, takes the chart's values, and keeps out what is left out.
func TestSchemaShrinksToFit(t *testing.T) {
	var values strings.Builder
	for i := range 20 {
		fmt.Fprintf(&values, "# Part %d. %s\npart%d:\n", i, strings.Repeat("More. ", 30), i)
		for j := range 10 {
			fmt.Fprintf(&values, "  # A setting.\n  setting%d: {enabled: true, inner: {level: info}}\n", j)
		}
	}
	accepted := parseValues(t, values.String())
	chart := chartOf(t, values.String()+"deep: {er: {still: {a: 1, extraObjects: []}}}", "")
	sizes := map[int]bool{}
	for limit := 128 << 10; limit >= 4<<10; limit = limit * 3 / 4 {
		result, err := Build(chart, Options{MaxSize: limit})
		must(t, err)
		text, _ := json.Marshal(result.Schema)
		if QuotedSize(text) > limit {
			t.Errorf("%d bytes for a limit of %d", QuotedSize(text), limit)
		}
		reported := strings.Contains(fmt.Sprint(result.Notes), "too large for kubectl apply")
		if sizes[len(text)] = true; reported != (len(sizes) > 1) {
			t.Errorf("limit %d: the loss is reported: %t", limit, reported)
		}
		engine := newEngine(t, result.Schema)
		must(t, engine.check(accepted))
		if engine.check(parseValues(t, `{deep: {er: {still: {extraObjects: []}}}}`)) == nil {
			t.Errorf("limit %d lets extraObjects in", limit)
		}
	}
	if len(sizes) < 4 {
		t.Errorf("the schema took only %d sizes", len(sizes))
	}
	if _, err := Build(chart, Options{MaxSize: 100}); err == nil || !strings.Contains(err.Error(), "--expose") {
		t.Errorf("an impossible limit gives %v", err)
	}
}

func TestRunawaySchemasEnd(t *testing.T) {
	defs := map[string]any{"d0": map[string]any{"type": "string"}}
	for i := 1; i <= 20; i++ {
		below := map[string]any{"$ref": fmt.Sprintf("#/$defs/d%d", i-1)}
		defs[fmt.Sprintf("d%d", i)] = map[string]any{"anyOf": []any{below, below, below, below}}
	}
	for name, schema := range map[string]string{
		"multiplying": compact(map[string]any{"$defs": defs, "properties": map[string]any{"a": map[string]any{"$ref": "#/$defs/d20"}}}),
		"deep":        strings.Repeat(`{"properties": {"a": `, 90) + `{}` + strings.Repeat(`}}`, 90),
		"too deep":    strings.Repeat(`{"properties": {"a": `, 2000) + `{}` + strings.Repeat(`}}`, 2000),
	} {
		t.Run(name, func(t *testing.T) {
			notes := []string{"the schema is too large"}
			if name == "too deep" {
				notes = []string{"past the limits"}
			}
			specCase{accept: []string{`{a: text}`}, notes: notes}.check(t, Chart{Schema: []byte(schema)}, Options{All: true})
		})
	}
}

func TestLongTextsCountAgainstTheLimitOnShapes(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	properties := map[string]any{}
	for i := range 200 {
		properties[fmt.Sprint("p", i)] = map[string]any{"$ref": "#/$defs/long"}
	}
	for name, target := range map[string]map[string]any{
		"description": {"description": long}, "enum": {"enum": []any{long}}, "key": {"properties": map[string]any{long: true}},
	} {
		b := &builder{budget: maxShapes}
		_, err := b.declare(Chart{Schema: []byte(compact(map[string]any{"$defs": map[string]any{"long": target}, "properties": properties}))}, nil)
		if must(t, err); b.budget > 0 {
			t.Errorf("200 references to a long %s leave a budget of %d", name, b.budget)
		}
	}
}
