package form

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/chandler-io/chandler/internal/values"
)

const (
	// MaxRows is the length beyond which a list or a map is edited as YAML.
	MaxRows = 100
	// maxKey is the length of key beyond which a map is edited as YAML. Each field below repeats it in its name.
	maxKey = 512
	// maxNesting is how deep rows may lie in rows. A collection below that is edited as YAML.
	maxNesting = 6
	// maxControls bounds the work that one document can cause. Collections past it are edited as YAML.
	maxControls = 8000
	// smallForm is the number of settings up to which none is hidden, if the layout chooses none.
	smallForm = 12
)

// Schema is an OpenAPI schema.
type Schema = apiextensionsv1.JSONSchemaProps

// Layout says what a form shows. Paths start at the document's root.
type Layout struct {
	Schema *Schema
	// First holds the paths of the fields to show first, in order.
	First [][]string
	// Hidden holds the paths that get no field.
	Hidden [][]string
	// StorageClasses are the choices of a field with the format StorageClassFormat. Without any it takes text.
	StorageClasses []StorageClass
}

// Form is the fields of one document.
type Form struct {
	// Featured are the fields to show first.
	Featured []*Field
	// Rest are all the others.
	Rest *Field

	root *Field
}

type builder struct {
	rank     map[string]int
	hidden   map[string]bool
	classes  []StorageClass
	controls int
}

// New makes the form of a document, which it never changes.
func New(layout Layout, document values.Tree) *Form {
	b := &builder{rank: map[string]int{}, hidden: map[string]bool{}, classes: layout.StorageClasses}
	for i, path := range slices.Backward(layout.First) {
		b.rank[pointerOf(path)] = i - len(layout.First) // unlisted fields have rank zero
	}
	for _, path := range layout.Hidden {
		b.hidden[pointerOf(path)] = true
	}
	form := &Form{root: &Field{schema: layout.Schema, value: document, set: true}}
	b.fill(form.root, nil)
	form.arrange(layout.First)
	return form
}

func pointerOf(path []string) (name string) {
	for _, key := range path {
		name = pointer(name, key)
	}
	return name
}

// fill completes a field whose place, schema and value are set. Inherited is its part of the default of
// an ancestor that is unset.
func (b *builder) fill(f *Field, inherited any) {
	b.controls++
	f.preset, f.Description = presetOf(f.schema)
	if inherited != nil && (f.preset.fromChart || !reflect.DeepEqual(inherited, f.preset.value)) {
		f.inherited, f.preset = inherited, preset{value: inherited}
	}
	f.Widget = b.widget(f)
	if (f.Widget == List || f.Widget == Map) && !b.fillRows(f) {
		f.Widget, f.Children, f.DefaultRows = YAML, nil, false
	}
	if f.Widget == Group {
		b.fillGroup(f)
		return
	}
	f.Placeholder, f.Type = placeholder(f), typeOf(f)
	if f.Type != "" {
		b.controls++
	}
	switch f.Widget {
	case Choice:
		b.fillChoice(f)
	case Line, Text, YAML:
		f.Content, f.Limits = content(f), limits(f.schema)
	}
}

func (f *Field) add(key string, schema *Schema, value any, set bool) *Field {
	child := &Field{Name: pointer(f.Name, key), Path: strings.TrimPrefix(f.Path+"."+key, "."),
		parent: f, key: key, schema: schema, value: value, set: set}
	f.Children = append(f.Children, child)
	return child
}

func (b *builder) fillGroup(f *Field) {
	tree, _ := f.value.(values.Tree)
	defaults, _ := f.preset.value.(values.Tree)
	if f.preset.fromChart {
		f.Description, defaults = f.schema.Description, nil
	} else if f.set { // an object's default applies only in its absence
		defaults = nil
	}
	for key, schema := range f.schema.Properties {
		if !b.hidden[pointer(f.Name, key)] {
			value, set := tree[key]
			child := f.add(key, &schema, value, set)
			child.Label = label(key)
			// What an optional object requires is not required until the object is there.
			child.Required = (f.set || f.Required || f.Path == "spec") && schema.Default == nil && slices.Contains(f.schema.Required, key)
		}
	}
	weight := func(child *Field) int {
		switch {
		case slices.Contains(f.schema.Required, child.key):
			return 0
		case len(child.schema.Properties) == 0:
			return 1
		}
		return 2
	}
	slices.SortFunc(f.Children, func(x, y *Field) int {
		return cmp.Or(cmp.Compare(b.rank[x.Name], b.rank[y.Name]), cmp.Compare(weight(x), weight(y)), cmp.Compare(x.key, y.key))
	})
	for _, child := range f.Children {
		b.fill(child, defaults[child.key])
	}
	if ptr.Deref(f.schema.XPreserveUnknownFields, false) {
		b.addOthers(f, tree, defaults)
	}
}

// addOthers gives an open group rows for the entries that its schema does not name, if the form has room for them.
func (b *builder) addOthers(group *Field, tree, defaults values.Tree) {
	others := &Field{Name: group.Name, Path: group.Path, Label: "Other entries", parent: group, schema: &Schema{Type: "object"}, others: true}
	if entries := undeclared(group.schema, tree); len(entries) > 0 {
		others.value, others.set = entries, true
	}
	var inherited any
	if entries := undeclared(group.schema, defaults); len(entries) > 0 {
		inherited = entries
	}
	b.fill(others, inherited)
	if others.Widget == Map {
		group.Children = append(group.Children, others)
	}
}

func undeclared(schema *Schema, tree values.Tree) values.Tree {
	entries := maps.Clone(tree)
	for key := range schema.Properties {
		delete(entries, key)
	}
	return entries
}

// fillRows gives a collection its rows, and reports whether the form has room for them.
func (b *builder) fillRows(f *Field) bool {
	value := f.value
	f.DefaultRows = !f.set && f.preset.showsAsRows(f.Widget)
	if f.DefaultRows {
		value = f.preset.value
	}
	items, _ := value.([]any)
	tree, _ := value.(values.Tree)
	keys := slices.Sorted(maps.Keys(tree))
	if len(items)+len(keys) > MaxRows || f.depth() >= maxNesting || slices.ContainsFunc(keys, func(key string) bool { return len(key) > maxKey }) {
		return false
	}
	for i, item := range items {
		f.add(strconv.Itoa(i), itemSchema(f.schema), item, true).Label = f.Label + " " + strconv.Itoa(i+1)
	}
	if len(keys) > 0 && keys[0] == "" { // a new row goes last
		keys = append(keys[1:], "")
	}
	for _, key := range keys {
		row := f.add(key, entrySchema(f.schema), tree[key], true)
		row.Key, row.Label = key, strings.TrimSpace(f.Label+" "+key)
		b.controls++
	}
	for _, row := range f.Children {
		if b.controls > maxControls {
			return false
		}
		b.fill(row, nil)
	}
	return true
}

// arrange features the chosen and the required fields. The fields of spec rank with the root's own.
func (form *Form) arrange(first [][]string) {
	form.Rest = &Field{Widget: Group}
	spec := form.root.child("spec")
	if spec != nil && spec.Widget == Group {
		form.Rest.Children = slices.Clone(spec.Children)
	}
	form.feature([]string{"metadata", "name"})
	chosen := false
	for _, path := range first {
		if len(path) > 1 && path[0] == "spec" && form.feature(path) {
			chosen = true
		}
	}
	small := !chosen && form.Rest.Size() <= smallForm
	for _, f := range form.Rest.Children {
		if small || f.Required {
			form.feature([]string{"spec", f.key})
		}
	}
	if spec != nil && spec.Widget != Group {
		spec.Label = "Settings"
		form.feature([]string{"spec"})
	}
	for _, f := range form.root.Children {
		if f != spec {
			form.Rest.Children = append(form.Rest.Children, f)
		}
	}
}

// feature moves a field to the top, unless it is there already. It reports whether there is such a field.
func (form *Form) feature(path []string) bool {
	f, labels := form.root, []string(nil)
	for _, key := range path {
		if f.Widget != Group {
			return false
		}
		f = f.child(key)
		if f == nil || f.Featured {
			return f != nil
		}
		labels = append(labels, f.Label)
	}
	if len(labels) > 2 {
		f.Label = strings.Join(labels[1:], " › ")
	}
	f.Featured = true
	form.Featured = append(form.Featured, f)
	return true
}
