package conversion

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation"
)

// fieldPath leads from an object's root to a field, through objects only.
type fieldPath []string

func (p fieldPath) String() string { return strings.Join(p, ".") }

// within reports whether p is ancestor or lies below it.
func (p fieldPath) within(ancestor fieldPath) bool {
	return len(p) >= len(ancestor) && slices.Equal(p[:len(ancestor)], ancestor)
}

// parsePath reads a dotted path to a field that rules may write. The key of a label or annotation may hold dots.
func parsePath(text string) (fieldPath, error) {
	path := fieldPath(strings.Split(text, "."))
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
	key := path[2:].String()
	if problems := validation.IsQualifiedName(key); len(problems) > 0 {
		return nil, errors.New("not a valid key: " + problems[0])
	}
	if key == KeptAnnotation {
		return nil, errors.New("is reserved for what conversion keeps aside")
	}
	return fieldPath{path[0], path[1], key}, nil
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
func (t *pathTree) add(path fieldPath) *pathTree {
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
