package form

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/chandler-io/chandler/internal/values"
)

const (
	// MaxRows is the length beyond which a list or a map is edited as YAML.
	MaxRows = 100
	// maxKey is the length of key beyond which a map is edited as YAML. Each field below repeats it in its name.
	maxKey = 512
	// maxFields bounds the work that one document can cause. Collections past it are edited as YAML.
	maxFields = 8000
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
	rank   map[string]int
	hidden map[string]bool
	fields int
}

// New makes the form of a document, which it never changes.
func New(layout Layout, document values.Tree) *Form {
	b := &builder{rank: map[string]int{}, hidden: map[string]bool{}}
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
	b.fields++
	var fallback any
	if f.schema.Default != nil {
		fallback = decode(f.schema.Default)
	}
	if inherited != nil && !reflect.DeepEqual(inherited, fallback) {
		f.inherited, fallback = inherited, inherited
	}
	f.Description, f.Widget = f.schema.Description, b.widget(f)
	if (f.Widget == List || f.Widget == Map) && !b.fillRows(f) {
		f.Widget, f.Children = YAML, nil
	}
	switch f.Widget {
	case Group:
		b.fillGroup(f, fallback)
		return
	case Choice:
		f.Options, f.Content = choices(f)
	case Line, Text, YAML:
		f.Content, f.Limits = content(f), limits(f.schema)
	}
	f.Placeholder = placeholder(f, fallback)
	f.liftChartDefault()
}

// chartDefault ends the descriptions that "chandler define" writes.
const chartDefault = "Chart default: "

// liftChartDefault moves a default from the description, where it follows the chart, to the placeholder.
func (f *Field) liftChartDefault() {
	at := strings.LastIndex(f.Description, chartDefault)
	if at < 0 || f.Placeholder != "" {
		return
	}
	text := f.Description[at+len(chartDefault):]
	var value any
	if utiljson.Unmarshal([]byte(text), &value) != nil { // it has been cut short
		value = text
	}
	f.Description, f.Placeholder = strings.TrimSpace(f.Description[:at]), placeholder(f, value)
}

func (f *Field) add(key string, schema *Schema, value any, set bool) *Field {
	child := &Field{Name: pointer(f.Name, key), Path: strings.TrimPrefix(f.Path+"."+key, "."),
		parent: f, key: key, schema: schema, value: value, set: set}
	f.Children = append(f.Children, child)
	return child
}

func (b *builder) fillGroup(f *Field, fallback any) {
	tree, _ := f.value.(values.Tree)
	defaults, _ := fallback.(values.Tree)
	if f.set { // an object's default applies only in its absence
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
}

// fillRows gives a collection its rows, and reports whether the form has room for them.
func (b *builder) fillRows(f *Field) bool {
	items, _ := f.value.([]any)
	for i, item := range items {
		f.add(strconv.Itoa(i), f.schema.Items.Schema, item, true).Label = f.Label + " " + strconv.Itoa(i+1)
	}
	tree, _ := f.value.(values.Tree)
	keys := slices.Sorted(maps.Keys(tree))
	if slices.ContainsFunc(keys, func(key string) bool { return len(key) > maxKey }) {
		return false
	}
	if len(keys) > 0 && keys[0] == "" { // a new row goes last
		keys = append(keys[1:], "")
	}
	for _, key := range keys {
		row := f.add(key, f.schema.AdditionalProperties.Schema, tree[key], true)
		row.Key, row.Label = key, strings.TrimSpace(f.Label+" "+key)
	}
	for _, row := range f.Children {
		if b.fields > maxFields {
			return false
		}
		b.fill(row, nil)
	}
	return true
}

func (b *builder) widget(f *Field) Widget {
	s := f.schema
	tree, isTree := f.value.(values.Tree)
	items, isList := f.value.([]any)
	fits := len(tree)+len(items) <= MaxRows
	text, _ := f.value.(string)
	switch {
	case s.Type == "object" && (isTree || f.value == nil) && len(s.Properties) > 0:
		return Group
	case s.Type == "object" && (isTree || f.value == nil) && fits && s.AdditionalProperties != nil && typed(s.AdditionalProperties.Schema):
		return Map
	case s.Type == "array" && (isList || f.value == nil) && fits && s.Items != nil && typed(s.Items.Schema):
		return List
	case isTree || isList || s.Type == "object" || s.Type == "array" || !typed(s):
		return YAML
	case s.Type == "boolean" || len(enum(s)) > 0:
		return Choice
	case strings.ContainsAny(text, "\r\n"):
		return Text
	case s.Type == "string" && s.Pattern == "" && s.Format == "" && (s.MaxLength == nil || *s.MaxLength > 253):
		// A one-line control would silently join the lines of a pasted certificate.
		return Text
	}
	return Line
}

// typed tells whether a schema says enough about its value to give it controls.
func typed(s *Schema) bool {
	switch {
	case s == nil:
		return false
	case s.XIntOrString:
		return true
	case s.Type == "object":
		return len(s.Properties) > 0 || s.AdditionalProperties != nil
	}
	return s.Type != ""
}

// enum also looks in allOf, where a nullable field has to keep its choices.
func enum(s *Schema) []apiextensionsv1.JSON {
	if len(s.Enum) == 0 && len(s.AllOf) > 0 {
		return s.AllOf[0].Enum
	}
	return s.Enum
}

func decode(raw *apiextensionsv1.JSON) (value any) {
	_ = utiljson.Unmarshal(raw.Raw, &value) // a schema holds only valid JSON
	return value
}

func limits(s *Schema) string {
	number := func(n *float64) string { return strconv.FormatFloat(*n, 'f', -1, 64) }
	low := s.Minimum != nil && !s.ExclusiveMinimum && *s.Minimum > math.MinInt32
	high := s.Maximum != nil && !s.ExclusiveMaximum && *s.Maximum < math.MaxInt32
	switch {
	case s.XIntOrString:
		return ""
	case low && high:
		return number(s.Minimum) + " to " + number(s.Maximum)
	case low:
		return number(s.Minimum) + " or more"
	case high:
		return "up to " + number(s.Maximum)
	}
	return ""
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
