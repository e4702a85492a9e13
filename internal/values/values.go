// Package values works on trees of Helm values, whose shape only their chart knows.
package values

import (
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Tree is a JSON object. Its whole numbers are int64, so they stay exact.
type Tree = map[string]any

// Parse decodes an object. Nil and null give a nil tree.
func Parse(raw *apiextensionsv1.JSON) (Tree, error) {
	if raw == nil || len(raw.Raw) == 0 {
		return nil, nil
	}
	var tree Tree
	err := utiljson.Unmarshal(raw.Raw, &tree)
	return tree, err
}

// Encode is the inverse of Parse.
func Encode(tree Tree) *apiextensionsv1.JSON {
	if tree == nil {
		return nil
	}
	raw, _ := json.Marshal(tree) // a tree holds only what JSON can
	return &apiextensionsv1.JSON{Raw: raw}
}

// Get returns the value at path, and whether there is one.
func Get(tree Tree, path Path) (value any, found bool) {
	for _, key := range path {
		value, found = tree[key]
		tree, _ = value.(Tree)
	}
	return value, found
}

// Set puts a copy of value at path. Whatever is in the way and is no object gives way to one.
func Set(tree Tree, path Path, value any) {
	for _, key := range path[:len(path)-1] {
		child, ok := tree[key].(Tree)
		if !ok {
			child = Tree{}
			tree[key] = child
		}
		tree = child
	}
	tree[path[len(path)-1]] = runtime.DeepCopyJSONValue(value)
}

// Remove deletes the value at path, and the objects that held nothing else. It reports whether there was one.
func Remove(tree Tree, path Path) bool {
	if len(path) == 0 {
		return false
	}
	value, found := tree[path[0]]
	child, _ := value.(Tree)
	if len(path) > 1 {
		found = Remove(child, path[1:])
	}
	if found && (len(path) == 1 || len(child) == 0) {
		delete(tree, path[0])
	}
	return found
}
