package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Path is the sequence of keys that leads to a value.
type Path []string

// ParsePath reads keys joined by dots. As in Helm's --set, a backslash escapes the next character.
func ParsePath(text string) (Path, error) {
	var path Path
	var key []byte
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || text[i] == '.':
			if len(key) == 0 {
				return nil, fmt.Errorf("%q is not a path such as image.tag", text)
			}
			path, key = append(path, string(key)), nil
		case text[i] == '\\' && i+1 < len(text):
			i++
			key = append(key, text[i])
		default:
			key = append(key, text[i])
		}
	}
	return path, nil
}

var keyEscaper = strings.NewReplacer(`\`, `\\`, `.`, `\.`)

// String spells the path as ParsePath reads it.
func (p Path) String() string {
	keys := make([]string, len(p))
	for i, key := range p {
		keys[i] = keyEscaper.Replace(key)
	}
	return strings.Join(keys, ".")
}

// Child returns a new path that goes on from p.
func (p Path) Child(keys ...string) Path { return slices.Concat(p, keys) }

// Within reports whether p is ancestor or lies below it.
func (p Path) Within(ancestor Path) bool {
	return len(p) >= len(ancestor) && slices.Equal(p[:len(ancestor)], ancestor)
}

// Holding returns values that hold v at p, which must not be empty, and nothing else.
func (p Path) Holding(v any) map[string]any {
	if len(p) > 1 {
		v = p[1:].Holding(v)
	}
	return map[string]any{p[0]: v}
}

// Leaves calls visit, in order of path, for each value that is not a map with entries.
func Leaves(values map[string]any, visit func(Path, any)) { leaves(nil, values, visit) }

func leaves(at Path, values map[string]any, visit func(Path, any)) {
	for _, key := range sortedKeys(values) {
		if inner, _ := values[key].(map[string]any); len(inner) > 0 {
			leaves(at.Child(key), inner, visit)
		} else {
			visit(at.Child(key), values[key])
		}
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
