package values

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Path leads from the root of a tree to a value, through objects only.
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

// Holding returns a tree that holds v at p, which must not be empty, and nothing else.
func (p Path) Holding(v any) Tree {
	if len(p) > 1 {
		v = p[1:].Holding(v)
	}
	return Tree{p[0]: v}
}

// Walk calls visit, in order of path, for everything in the tree but its non-empty objects.
func Walk(tree Tree, visit func(Path, any)) { walk(nil, tree, visit) }

func walk(at Path, tree Tree, visit func(Path, any)) {
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		if inner, _ := tree[key].(Tree); len(inner) > 0 {
			walk(at.Child(key), inner, visit)
		} else {
			visit(at.Child(key), tree[key])
		}
	}
}

// Leaves returns the paths that Walk visits.
func Leaves(tree Tree) []Path {
	var paths []Path
	Walk(tree, func(path Path, _ any) { paths = append(paths, path) })
	return paths
}
