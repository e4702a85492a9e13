package schema

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/chandler-io/chandler/internal/values"
)

// declare returns the shape that the schemas of a chart and its subcharts give to its values.
func (b *builder) declare(chart Chart, at values.Path) (*shape, error) {
	if len(at) >= maxValuesDepth {
		return nil, fmt.Errorf("subcharts nest deeper than the limit of %d levels", maxValuesDepth)
	}
	root, err := b.declareOwn(chart, at)
	if err != nil {
		return nil, err
	}
	root.types, root.enum = tObject, nil
	for _, sub := range chart.Subcharts {
		declared, err := b.declare(sub, at.Child(sub.Name))
		if err != nil {
			return nil, err
		}
		// A subchart's schema binds only while the subchart is on, and its parent may supply any value.
		declared.requireNothing()
		if declared.unread = declared.unread || sub.Absent; sub.Absent {
			b.note(Warning, at.Child(sub.Name), "the subchart is not in charts/, so its values are open and its objects unseen; run helm dependency build")
		}
		root.setField(sub.Name, b.intersect(root.fields[sub.Name], declared)).types = tObject
	}
	return root, nil
}

func (b *builder) declareOwn(chart Chart, at values.Path) (*shape, error) {
	if len(bytes.TrimSpace(chart.Schema)) == 0 {
		return anything(), nil
	}
	schema, err := compile(chart.Schema, b.opts.Fetch)
	if errors.Is(err, errUnusable) {
		b.note(Warning, at, "values.schema.json %v. The schema comes from values.yaml alone, and Helm may refuse the chart", err)
		return anything(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("values.schema.json of chart %s: %w", chart.Name, err)
	}
	if bytes.Contains(chart.Schema, []byte(`"x-kubernetes-validations"`)) {
		b.note(LeftOut, at, "the x-kubernetes-validations rules of values.schema.json, which Helm ignores too; copy in those that you want")
	}
	return (&converter{builder: b}).convert(schema), nil
}

// requireNothing makes every key optional, except within lists, which Helm never merges.
func (s *shape) requireNothing() {
	if s == nil {
		return
	}
	s.required = nil
	s.rest.requireNothing()
	for _, field := range s.fields {
		field.requireNothing()
	}
}

// defaults returns a chart's values with those of its subcharts beneath them.
func defaults(chart Chart) map[string]any {
	below := map[string]any{}
	for _, sub := range chart.Subcharts {
		below[sub.Name] = defaults(sub)
	}
	return merge(below, chart.Values)
}

func merge(below, above map[string]any) map[string]any {
	merged := maps.Clone(below)
	for key, v := range above {
		lower, lowerIsMap := merged[key].(map[string]any)
		if upper, isMap := v.(map[string]any); lowerIsMap && (isMap || v == nil) {
			v = merge(lower, upper)
		}
		merged[key] = v
	}
	return merged
}

// addMentions declares the keys that a chart uses without listing them: its switches, the top-level
// values that only its templates name, and global where there are subcharts to share it.
func addMentions(s *shape, chart Chart, top bool) {
	mentions := slices.Clone(chart.Switches)
	for _, read := range chart.Reads {
		mentions = append(mentions, read[:1])
	}
	if top && len(chart.Subcharts) > 0 {
		mentions = append(mentions, values.Path{"global"})
	}
	for _, path := range mentions {
		s.mention(path)
	}
	for _, sub := range chart.Subcharts {
		addMentions(s.fields[sub.Name], sub, false)
	}
}

func (s *shape) mention(path values.Path) {
	if len(path) > 0 && s.types.has(tObject) && (s.fields[path[0]] != nil || s.rest == nil) {
		s.field(path[0]).mention(path[1:])
	}
}
