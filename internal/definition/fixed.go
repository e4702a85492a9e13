package definition

import (
	"slices"
	"strings"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/values"
)

// releaseFixedPath stops the schema from defaulting or requiring a value that no application may set.
func releaseFixedPath(s *schema, path values.Path) {
	if tree, err := values.Parse(s.Default); err == nil && tree != nil {
		values.Remove(tree, path)
		s.Default = values.Encode(tree)
	}
	property, declared := s.Properties[path[0]]
	if len(path) == 1 {
		property.Default = nil
	} else if declared {
		releaseFixedPath(&property, path[1:])
	}
	// An object that holds only fixed values is hidden with them, so it cannot be required either.
	if len(path) == 1 || len(property.Required) == 0 {
		s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return name == path[0] })
	}
	if declared {
		s.Properties[path[0]] = property
	}
}

// fixedPathsIn returns where the fixed values lie in a version, following the rules' moves.
func (s *Settings) fixedPathsIn(version string) []values.Path {
	known := map[string][]values.Path{s.StorageVersion: s.FixedPaths}
	var rules []chandlerv1.ConversionRule
	if conv := s.Definition.Spec.Application.Conversion; conv != nil {
		rules = conv.Rules
	}
	for range rules { // each pass reaches at least one version further
		for _, rule := range rules {
			from, hasFrom := known[rule.From]
			to, hasTo := known[rule.To]
			if hasFrom && !hasTo {
				known[rule.To] = moved(from, rule.Move, false)
			} else if hasTo && !hasFrom {
				known[rule.From] = moved(to, rule.Move, true)
			}
		}
	}
	if paths, ok := known[version]; ok {
		return paths
	}
	return s.FixedPaths
}

func moved(paths []values.Path, moves []chandlerv1.FieldMove, backward bool) (out []values.Path) {
	for _, path := range paths {
		whole := slices.Concat(values.Path{"spec"}, path)
		for _, move := range moves {
			from, to := strings.Split(move.From, "."), strings.Split(move.To, ".")
			if backward {
				from, to = to, from
			}
			if len(whole) >= len(from) && slices.Equal(whole[:len(from)], from) {
				whole = slices.Concat(to, whole[len(from):])
				break
			}
		}
		if len(whole) > 1 && whole[0] == "spec" {
			out = append(out, whole[1:])
		}
	}
	return out
}
