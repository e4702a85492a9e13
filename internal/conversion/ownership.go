package conversion

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/chandler-io/chandler/internal/values"
)

// ConvertOwned returns the fields of version to that stand for the owned fields of version from: a moved field
// at its new place, and each computed field that has an owned input. Other fields keep their paths, whether
// or not the version has them.
func (c *Converter) ConvertOwned(owned *fieldpath.Set, from, to string) *fieldpath.Set {
	for _, s := range c.routes[from][to] {
		next := fieldpath.NewSet()
		for path := range owned.All() {
			for _, converted := range s.convertPath(path) {
				next.Insert(converted)
			}
		}
		owned = next
	}
	return owned
}

func (s *step) convertPath(path fieldpath.Path) []fieldpath.Path {
	var names values.Path
	for _, element := range path {
		if element.FieldName == nil {
			break
		}
		names = append(names, *element.FieldName)
	}
	var out []fieldpath.Path
	if m := s.sources.deepestMove(names); m != nil {
		out = append(out, slices.Concat(managed(m.to), path[len(m.from):]))
	} else if s.targets.deepestMove(names) == nil {
		out = append(out, path.Copy())
	}
	for _, a := range s.sets {
		if slices.ContainsFunc(a.inputs, names.Within) {
			out = append(out, managed(a.path))
		}
	}
	return out
}

// deepestMove returns the move that takes the field at path along, if any does.
func (t *pathTree) deepestMove(path values.Path) *move {
	var found *move
	for _, name := range path {
		if t = t.child(name); t != nil && t.move != nil {
			found = t.move
		}
	}
	return found
}

func managed(p values.Path) fieldpath.Path {
	out := make(fieldpath.Path, len(p))
	for i, name := range p {
		out[i].FieldName = &name
	}
	return out
}
