package conversion

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/chandler-io/chandler/internal/values"
)

// dotted spells a path as rules do: with no escapes, even for the dots in the key of a label.
func dotted(path values.Path) string { return strings.Join(path, ".") }

// parsePath reads a dotted path to a field that rules may write. The key of a label or annotation may hold dots.
func parsePath(text string) (values.Path, error) {
	path := values.Path(strings.Split(text, "."))
	switch {
	case slices.Contains(path, "") || !utf8.ValidString(text):
		return nil, errors.New("must be field names joined by dots, such as spec.size")
	case strings.ContainsAny(text, "[]"):
		return nil, errors.New("cannot lead into a list; set the whole list with map()")
	case path[0] == "apiVersion" || path[0] == "kind":
		return nil, errors.New("cannot be changed by a rule")
	case path[0] != "metadata":
		return path, nil
	case len(path) < 3 || path[1] != "labels" && path[1] != "annotations":
		return nil, errors.New("in metadata, only a label or an annotation can be changed")
	}
	key := dotted(path[2:])
	if problems := validation.IsQualifiedName(key); len(problems) > 0 {
		return nil, errors.New("not a valid key: " + problems[0])
	}
	if key == KeptAnnotation {
		return nil, errors.New("is reserved for what conversion keeps aside")
	}
	return values.Path{path[0], path[1], key}, nil
}

// pathTree indexes the moves and assignments of a step by path. A nil tree is empty.
type pathTree struct {
	children map[string]*pathTree
	move     *move
	set      *assignment
	// stays marks an object that remains when moves have taken everything out of it.
	stays bool
}

func (t *pathTree) child(name string) *pathTree {
	if t == nil {
		return nil
	}
	return t.children[name]
}

// add returns the node at path, which it makes if need be.
func (t *pathTree) add(path values.Path) *pathTree {
	for _, name := range path {
		if t.children[name] == nil {
			if t.children == nil {
				t.children = map[string]*pathTree{}
			}
			t.children[name] = &pathTree{}
		}
		t = t.children[name]
	}
	return t
}
