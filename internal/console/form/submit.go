package form

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/chandler-io/chandler/internal/values"
)

// Names of the buttons that change a collection. Their value is the name of the collection or the row.
const (
	AddButton    = "add"
	RemoveButton = "remove"
)

// Submission is the outcome of reading a form.
type Submission struct {
	// Document shares its unchanged parts with the form's own.
	Document values.Tree
	// Reshaped is true if a value has just become a list or a map, whose rows the user has yet to see.
	Reshaped bool
	// Readings are the quantities that were respelled.
	Readings []Reading

	input url.Values
	// These go by the names that fields have in Document.
	faults, keyFaults map[string]fault
	focus             string
}

// fault is input that could not go into the document, kept so that the user can mend it.
type fault struct {
	text, message string
	as            Type
}

// Read applies the input of a browser. A control that is missing or unchanged leaves its value alone.
func (form *Form) Read(input url.Values) *Submission {
	s := &Submission{input: input, faults: map[string]fault{}, keyFaults: map[string]fault{}}
	document, _ := s.read(form.root, "")
	s.Document, _ = document.(values.Tree)
	if s.Document == nil {
		s.Document = values.Tree{}
	}
	return s
}

// Complete tells whether all the input went into the document.
func (s *Submission) Complete() bool { return len(s.faults)+len(s.keyFaults) == 0 }

// Restore puts into the form of a submission's document what the document could not hold.
func (form *Form) Restore(s *Submission) {
	form.root.walk(func(f *Field) {
		f.Focused = s.focus != "" && f.Name == s.focus
		if fault, ok := s.keyFaults[f.Name]; ok && !f.others {
			f.Key, f.Errors, f.faulty = fault.text, append(f.Errors, fault.message), true
		}
		if fault, ok := s.faults[f.Name]; ok {
			f.Content, f.Type, f.Errors, f.faulty = fault.text, fault.as, append(f.Errors, fault.message), true
		}
	})
}

// read returns a field's next value. At is its next name, which differs once rows are removed or renamed.
func (s *Submission) read(f *Field, at string) (value any, set bool) {
	as := f.Type
	if chosen := Type(s.input.Get(f.TypeName())); as != "" && slices.Contains(types, chosen) {
		as = chosen
	}
	switch {
	case as != f.Type && (f.Nested() || as == AsList || as == AsMap):
		return s.reshape(f, at, as), true
	case f.Widget == Group:
		return s.readGroup(f, at)
	case f.Widget == List:
		return s.readList(f, at)
	case f.Widget == Map:
		return s.readMap(f, at)
	}
	return s.readControl(f, at, as)
}

func (s *Submission) readControl(f *Field, at string, as Type) (value any, set bool) {
	text := normal(s.input.Get(f.Name))
	// A row's new key can make a quantity of it.
	meansTheSame := as == f.Type && dimensionOf(f.schema, at) == dimensionOf(f.schema, f.Name)
	switch {
	case !s.input.Has(f.Name) || (text == normal(f.Content) && meansTheSame):
		return f.value, f.set
	case strings.TrimSpace(text) == "":
		return nil, false
	}
	value, err := s.parse(f, at, as, text)
	if err != nil {
		s.faults[at] = fault{text: text, message: Sentence(err.Error()), as: as}
		return f.value, f.set
	}
	return value, true
}

// reshape gives an open value another type. Its text goes into the first row of a list or a map.
func (s *Submission) reshape(f *Field, at string, as Type) any {
	s.Reshaped = true
	text := normal(s.input.Get(f.Name))
	switch as {
	case AsList:
		s.focus = pointer(at, "0")
		return []any{text}
	case AsMap:
		s.focus = pointer(at, "")
		return values.Tree{"": text}
	}
	s.focus = at
	return text
}

func (s *Submission) readGroup(f *Field, at string) (any, bool) {
	before, _ := f.value.(values.Tree)
	after, inherited := values.Tree{}, values.Tree{}
	maps.Copy(after, before)
	for _, child := range f.Children {
		childAt := pointer(at, child.key)
		if child.others {
			childAt = at
		}
		for key := range child.entries(child.value) {
			delete(after, key)
		}
		if value, set := s.read(child, childAt); set {
			maps.Copy(after, child.entries(value))
		} else if child.inherited != nil {
			maps.Copy(inherited, child.entries(child.inherited))
		}
	}
	if len(after) > 0 { // setting a group ends its default, so the parts of it that the form showed are set with it
		maps.Copy(after, inherited)
	}
	return settle(f, after, len(before), len(after))
}

// entries returns what a value of the field is in its group.
func (f *Field) entries(value any) values.Tree {
	if !f.others {
		return values.Tree{f.key: value}
	}
	tree, _ := value.(values.Tree)
	return tree
}

// settle decides whether a field that holds others is set. One that the user has just emptied is not, and neither is
// one whose rows are still its default.
func settle(f *Field, value any, before, after int) (any, bool) {
	switch {
	case f.DefaultRows && reflect.DeepEqual(value, f.preset.value):
		return nil, false
	case after > 0:
		return value, true
	case before == 0:
		return f.value, f.set
	}
	// Unsetting a collection with a default would bring rows back.
	return value, f.Required || (f.Widget != Group && f.Placeholder != "")
}

func (s *Submission) readList(f *Field, at string) (any, bool) {
	items := []any{}
	for _, row := range f.Children {
		if !s.pressed(RemoveButton, row) {
			items = append(items, s.readRow(row, pointer(at, strconv.Itoa(len(items)))))
		}
	}
	if s.pressed(AddButton, f) {
		s.focus = pointer(at, strconv.Itoa(len(items)))
		items = append(items, newItem(itemSchema(f.schema), items))
	} else if len(items) < len(f.Children) {
		s.focus = at
	}
	return settle(f, items, len(f.Children), len(items))
}

func (s *Submission) readMap(f *Field, at string) (any, bool) {
	rows := slices.DeleteFunc(slices.Clone(f.Children), func(row *Field) bool { return s.pressed(RemoveButton, row) })
	typed, uses := make([]string, len(rows)), map[string]int{}
	for i, row := range rows {
		typed[i] = row.key
		// A one-line control drops line ends.
		if text := s.input.Get(row.KeyName()); s.input.Has(row.KeyName()) && text != strings.ReplaceAll(normal(row.key), "\n", "") {
			typed[i] = strings.TrimSpace(normal(text))
		}
		uses[typed[i]]++
	}
	tree, clash := values.Tree{}, len(uses) < len(rows) || slices.ContainsFunc(typed, f.hasField)
	for i, row := range rows {
		key := typed[i]
		if clash { // no row is renamed, so none can take another's place
			key = row.key
		}
		tree[key] = s.readRow(row, pointer(at, key))
		if message := keyProblem(row, typed[i], uses[typed[i]], clash); message != "" {
			s.keyFaults[pointer(at, key)] = fault{text: typed[i], message: message}
		}
	}
	if _, unnamed := tree[""]; s.pressed(AddButton, f) && !unnamed {
		tree[""], s.focus = blank(entrySchema(f.schema)), pointer(at, "")
	} else if len(rows) < len(f.Children) {
		s.focus = at
	}
	return settle(f, tree, len(f.Children), len(tree))
}

// hasField tells whether a key cannot be among a group's other entries, because its schema names it.
func (f *Field) hasField(key string) bool {
	if !f.others {
		return false
	}
	_, declared := f.parent.schema.Properties[key]
	return declared
}

func keyProblem(row *Field, typed string, uses int, clash bool) string {
	switch {
	case typed == "":
		return "Enter a key, or remove this row."
	case uses > 1:
		return "Another row has this key."
	case row.parent.hasField(typed):
		return "This key has a field of its own."
	case clash && typed != row.key:
		return "This key is applied once every row has its own."
	}
	return ""
}

// readRow keeps a row that was cleared: only its button removes it.
func (s *Submission) readRow(row *Field, at string) any {
	if value, set := s.read(row, at); set {
		return value
	}
	if row.Nested() {
		return blank(&Schema{Type: row.container()})
	}
	return blank(row.schema)
}

func (s *Submission) pressed(button string, f *Field) bool { return s.input.Get(button) == f.Name }

// newItem returns the row to add to a list. Where the schema leaves it open, a map follows a map.
func newItem(s *Schema, items []any) any {
	if isOpen(s) && len(items) > 0 && containerOf(items[len(items)-1]) == "object" {
		return values.Tree{"": ""}
	}
	return blank(s)
}

func blank(s *Schema) any {
	switch s.Type {
	case "object":
		return values.Tree{}
	case "array":
		return []any{}
	}
	return ""
}

// Unknown returns the names of filled controls that the form does not have, as after a change of schema.
func (form *Form) Unknown(input url.Values) []string {
	known := map[string]bool{}
	form.root.walk(func(f *Field) { known[f.Name] = !f.Nested() })
	var names []string
	for name := range input {
		if strings.HasPrefix(name, "/") && !known[name] && input.Get(name) != "" {
			names = append(names, strings.ReplaceAll(name[1:], "/", "."))
		}
	}
	slices.SortFunc(names, cmp.Compare)
	return names
}
