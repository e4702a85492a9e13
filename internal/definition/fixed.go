package definition

import (
	"slices"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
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

// fixedPathsIn returns where the fixed values lie in a version's spec, following the rules' moves.
func (s *Settings) fixedPathsIn(version string) (inSpec []values.Path) {
	if len(s.FixedPaths) == 0 {
		return nil
	}
	paths, joined := s.fixedFields()[version]
	if !joined {
		return s.FixedPaths
	}
	for _, path := range paths {
		if len(path) > 1 && path[0] == "spec" {
			inSpec = append(inSpec, path[1:])
		}
	}
	return inSpec
}

// fixedFields returns the paths of the fixed values from an object's root, for each version that rules join
// to the storage version.
func (s *Settings) fixedFields() map[string][]values.Path {
	var stored []values.Path
	for _, path := range s.FixedPaths {
		stored = append(stored, values.Path{"spec"}.Child(path...))
	}
	known, rules := map[string][]values.Path{s.StorageVersion: stored}, s.rules()
	for range rules { // each pass reaches at least one version further
		for _, rule := range rules {
			from, hasFrom := known[rule.From]
			to, hasTo := known[rule.To]
			if hasFrom && !hasTo {
				known[rule.To] = conversion.Forward(rule, from)
			} else if hasTo && !hasFrom {
				known[rule.From] = conversion.Backward(rule, to)
			}
		}
	}
	return known
}

func (s *Settings) rules() []chandlerv1.ConversionRule {
	if conv := s.Definition.Spec.Application.Conversion; conv != nil {
		return conv.Rules
	}
	return nil
}
