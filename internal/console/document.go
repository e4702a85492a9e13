package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/values"
)

// A document is the part of an application that users write. An edit changes nothing else.
var (
	identityPaths = []values.Path{{"apiVersion"}, {"kind"}, {"metadata", "namespace"}, {"metadata", "name"}}
	editablePaths = []values.Path{{"spec"}, {"appVersion"}, {"metadata", "labels"}, {"metadata", "annotations"}}
	// switchPaths can be set in an order. After that they have buttons of their own, and an edit leaves them alone.
	switchPaths = []values.Path{{"paused"}, {"protected"}}
	// orderMarkPath tells which order of the console made an application.
	orderMarkPath = values.Path{"metadata", "annotations", "chandler.io/console-order"}
	// toolPaths lie within the editable paths, but belong to tools such as kubectl.
	toolPaths = []values.Path{
		{"metadata", "annotations", corev1.LastAppliedConfigAnnotation}, {"metadata", "annotations", conversion.KeptAnnotation}, orderMarkPath,
	}
	// serverPaths are set by the cluster. They are present when a user pastes the output of kubectl.
	serverPaths = []values.Path{{"status"}, {"metadata", "uid"}, {"metadata", "resourceVersion"}, {"metadata", "generation"},
		{"metadata", "creationTimestamp"}, {"metadata", "managedFields"}}
)

// transfer copies the values at these paths from one tree to another, and removes those that the source lacks.
func transfer(to, from values.Tree, paths []values.Path) {
	for _, path := range paths {
		if value, found := values.Get(from, path); found {
			values.Set(to, path, value)
		} else {
			values.Remove(to, path)
		}
	}
}

func documentOf(object values.Tree) values.Tree {
	document := values.Tree{}
	transfer(document, object, slices.Concat(identityPaths, editablePaths))
	transfer(document, nil, toolPaths)
	return document
}

// withDocument returns a copy of an object, changed to have this document.
func withDocument(object, document values.Tree) *unstructured.Unstructured {
	changed := runtime.DeepCopyJSON(object)
	transfer(changed, document, editablePaths)
	transfer(changed, object, toolPaths)
	return &unstructured.Unstructured{Object: changed}
}

// identity returns the fields that identify the application in the request's path. An order has no name yet.
func (v *visit) identity() values.Tree {
	metadata := values.Tree{"namespace": v.scope.Namespace}
	if v.name != "" {
		metadata["name"] = v.name
	}
	return values.Tree{"apiVersion": v.kind.Resource.GroupVersion().String(), "kind": v.kind.Kind, "metadata": metadata}
}

// readDocument reads the YAML of a whole application. It refuses what would otherwise be dropped.
func (v *visit) readDocument(text string) (values.Tree, error) {
	value, err := form.ParseYAML(text)
	object, isTree := value.(values.Tree)
	if err != nil {
		return nil, err
	} else if !isTree {
		return nil, errors.New("YAML: must be an object with metadata and spec")
	}
	identity := v.identity()
	for _, path := range values.Leaves(identity) {
		wanted, _ := values.Get(identity, path)
		if given, found := values.Get(object, path); found && given != wanted {
			return nil, fmt.Errorf("%s: must be %s here", strings.Join(path, "."), wanted)
		}
	}
	document := documentOf(object)
	transfer(document, identity, values.Leaves(identity))
	if v.name == "" {
		transfer(document, object, switchPaths)
	} else if err := v.checkSwitches(object); err != nil {
		return nil, err
	}
	transfer(object, nil, slices.Concat(identityPaths, editablePaths, switchPaths, serverPaths))
	if metadata, isTree := object["metadata"].(values.Tree); isTree && len(metadata) == 0 {
		delete(object, "metadata")
	}
	if rest := values.Leaves(object); len(rest) > 0 {
		return nil, fmt.Errorf("%s: cannot be set here; only spec, appVersion, labels and annotations can", strings.Join(rest[0], "."))
	}
	return document, nil
}

// checkSwitches lets through the switches in a pasted application, as long as they stand as they do now.
func (v *visit) checkSwitches(object values.Tree) error {
	for _, path := range switchPaths {
		given, found := values.Get(object, path)
		if !found {
			continue
		}
		live, _, err := v.scope.Get(v.ctx, v.kind, v.name)
		if err != nil || given != (live.Object[path[0]] == true) {
			return fmt.Errorf("%s: an edit leaves this as it is. Remove the line, and use the button on the application's page", path)
		}
	}
	return nil
}

// layoutOf returns the layout of the form that orders a kind or, without the name, edits it.
func layoutOf(kind *directory.Kind, shape directory.Shape, ordering bool) form.Layout {
	root := &form.Schema{Type: "object", Required: []string{"metadata"}, Properties: maps.Clone(shape.Schema.Properties)}
	maps.DeleteFunc(root.Properties, func(key string, _ form.Schema) bool { return key != "spec" && key != "appVersion" })
	if ordering {
		hint := cmp.Or(shape.NameHint, "In lower case, starting with a letter.")
		root.Properties["metadata"] = form.Schema{Type: "object", Required: []string{"name"}, Properties: map[string]form.Schema{
			"name": {Type: "string", Format: form.NameFormat, Description: hint + " It cannot change."},
		}}
	}
	return form.Layout{Schema: root, First: kind.KeysOrder, Hidden: shape.Reserved}
}
