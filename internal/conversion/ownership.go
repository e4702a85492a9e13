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
	if to, arrives := s.destination(names); arrives {
		out = append(out, slices.Concat(managed(to), path[len(names):]))
	}
	for _, a := range s.sets {
		if slices.ContainsFunc(a.inputs, names.Within) {
			out = append(out, managed(a.path))
		}
	}
	return out
}

func managed(p values.Path) fieldpath.Path {
	out := make(fieldpath.Path, len(p))
	for i, name := range p {
		out[i].FieldName = &name
	}
	return out
}
