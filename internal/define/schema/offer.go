package schema

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chandler-io/chandler/internal/values"
)

var objectsKey = regexp.MustCompile(`(?i)^(extra|additional|raw)[-_]?(k8s|kube|kubernetes)?(objects?|deploy|manifests?|resources|templates|yamls?|list|specs)$`)

// NamesObjects reports whether charts commonly use a key for whole Kubernetes objects.
func NamesObjects(key string) bool { return objectsKey.MatchString(key) }

// offer cuts the shape of a chart's values down to what tenants may set.
func (b *builder) offer(root *shape, chart Chart) error {
	var errs []error
	for _, path := range b.opts.Expose {
		if err := b.checkExposed(root, chart, path); err != nil {
			errs = append(errs, fmt.Errorf("cannot expose %s: %w", path, err))
		}
	}
	values.Walk(b.opts.Fixed, func(path values.Path, v any) {
		if err := b.checkFixed(root, chart, path, v); err != nil {
			errs = append(errs, fmt.Errorf("cannot fix %s: %w", path, err))
		}
	})
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	if !b.opts.All && len(b.opts.Expose) == 0 {
		b.closeChart(root, chart, nil)
	}
	values.Walk(b.opts.Fixed, func(path values.Path, _ any) { root.supply(path) })
	if len(b.opts.Expose) > 0 {
		b.keepOnly(root, nil, b.opts.Expose)
	}
	values.Walk(b.opts.Fixed, func(path values.Path, _ any) { root.remove(path) })
	b.leaveOutObjects(root, nil)
	for _, key := range sortedKeys(root.fields) {
		if strings.HasPrefix(key, "_") {
			root.remove(values.Path{key})
			b.note(LeftOut, values.Path{key}, "top-level keys that start with _ belong to the platform")
		}
	}
	return nil
}

// closeChart refuses top-level keys that a chart is not known to have, which catches misspellings and
// keeps out what is left out. A chart whose keys cannot be known stays open.
func (b *builder) closeChart(s *shape, chart Chart, at values.Path) {
	for _, sub := range chart.Subcharts {
		b.closeChart(s.fields[sub.Name], sub, at.Child(sub.Name))
		s.guard = true
	}
	switch {
	case s.closed():
	case s.rest == nil && !s.unread && len(s.fields) > 0:
		for _, key := range s.required {
			s.field(key)
		}
		s.rest, s.guard = nothing(), true
	case !chart.Absent:
		b.note(Warning, at, "the chart does not list all its values, so tenants can set any; choose theirs with --expose")
	}
}

// keepOnly removes every field of s that neither is exposed nor leads to an exposed one.
func (b *builder) keepOnly(s *shape, at values.Path, exposed []values.Path) {
	below := map[string][]values.Path{}
	for _, path := range exposed {
		if len(path) == 0 {
			return
		}
		below[path[0]] = append(below[path[0]], path[1:])
	}
	kept := map[string]*shape{}
	for _, key := range sortedKeys(below) {
		kept[key] = s.field(key)
		b.keepOnly(kept[key], at.Child(key), below[key])
	}
	for _, key := range slices.Clone(s.required) {
		if kept[key] == nil {
			s.unrequire(key)
			b.note(Warning, at.Child(key), "the chart requires this value and has no default; expose it or fix it with --set")
		}
	}
	*s = shape{types: tObject, description: s.description, fields: kept, rest: nothing(), required: s.required, guard: true, passage: true}
}

// supply records that the platform gives the value at path, so that tenants need not.
func (s *shape) supply(path values.Path) {
	if len(path) == 0 {
		return
	}
	s.unrequire(path[0])
	if s.fields[path[0]] != nil || len(path) > 1 && s.rest != nil && !s.closed() {
		s.field(path[0]).supply(path[1:])
	}
}

// remove takes a field away, and with it each closed object that is left empty.
func (s *shape) remove(path values.Path) {
	field := s.fields[path[0]]
	if field == nil {
		return
	}
	s.preset = nil // it would show the default of what is removed
	if len(path) > 1 {
		if field.remove(path[1:]); len(field.fields) > 0 || !field.closed() {
			return
		}
	}
	delete(s.fields, path[0])
	s.unrequire(path[0])
}

// leaveOutObjects removes the values through which a tenant could install any object at all, unless
// they were asked for.
func (b *builder) leaveOutObjects(s *shape, at values.Path) {
	for _, key := range sortedKeys(s.fields) {
		field, path := s.fields[key], at.Child(key)
		known := slices.ContainsFunc(b.opts.ObjectValues, func(p values.Path) bool { return slices.Equal(p, path) })
		switch {
		case !known && (!NamesObjects(key) || !field.types.has(tArray|tObject|tString)):
			b.leaveOutObjects(field, path)
			s.guard = s.guard || field.guard
		case b.opts.All || slices.ContainsFunc(b.opts.Expose, func(p values.Path) bool { return p.Within(path) }):
			b.note(Warning, path, "tenants can install objects of their own choosing through this value")
		default:
			s.remove(values.Path{key})
			if s.guard = true; !s.closed() {
				s.refused = append(s.refused, key)
			}
			b.note(LeftOut, path, "tenants could install objects of their own choosing through this value; --expose or --all offers it")
		}
	}
}
