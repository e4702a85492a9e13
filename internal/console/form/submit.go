package form

import (
	"cmp"
	"maps"
	"net/url"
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

	input url.Values
	// faults and focus go by the names that fields have in Document.
	faults map[string]fault
	focus  string
}

// fault is input that could not go into the document, kept so that the user can mend it.
type fault struct {
	text, message string
	inKey         bool
}

// Read applies the input of a browser. A control that is missing or unchanged leaves its value alone.
func (form *Form) Read(input url.Values) *Submission {
	s := &Submission{input: input, faults: map[string]fault{}}
	document, _ := s.read(form.root, "")
	s.Document, _ = document.(values.Tree)
	if s.Document == nil {
		s.Document = values.Tree{}
	}
	return s
}

// Complete tells whether all the input went into the document.
func (s *Submission) Complete() bool { return len(s.faults) == 0 }

// Restore puts into the form of a submission's document what the document could not hold.
func (form *Form) Restore(s *Submission) {
	form.root.walk(func(f *Field) {
		f.Focused = s.focus != "" && f.Name == s.focus
		if fault, ok := s.faults[f.Name]; ok {
			f.Errors = append(f.Errors, fault.message)
			if fault.inKey {
				f.Key = fault.text
			} else {
				f.Content = fault.text
			}
		}
	})
}

// read returns a field's next value. At is its next name, which differs once rows are removed or renamed.
func (s *Submission) read(f *Field, at string) (value any, set bool) {
	switch f.Widget {
	case Group:
		return s.readGroup(f, at)
	case List:
		return s.readList(f, at)
	case Map:
		return s.readMap(f, at)
	}
	text := normal(s.input.Get(f.Name))
	switch {
	case !s.input.Has(f.Name) || text == normal(f.Content):
		return f.value, f.set
	case strings.TrimSpace(text) == "":
		return nil, false
	}
	value, err := parse(f, text)
	if err != nil {
		s.faults[at] = fault{text: text, message: err.Error()}
		return f.value, f.set
	}
	return value, true
}

func (s *Submission) readGroup(f *Field, at string) (any, bool) {
	before, _ := f.value.(values.Tree)
	after := values.Tree{}
	maps.Copy(after, before)
	for _, child := range f.Children {
		if value, set := s.read(child, pointer(at, child.key)); set {
			after[child.key] = value
		} else {
			delete(after, child.key)
		}
	}
	for _, child := range f.Children {
		// Setting a group ends its default, so the parts of it that the form showed are set with it.
		if _, set := after[child.key]; !set && len(after) > 0 && child.inherited != nil {
			after[child.key] = child.inherited
		}
	}
	return settle(f, after, len(before), len(after))
}

// settle decides what becomes of an empty field: it is unset if the user has just emptied it, and otherwise unchanged.
func settle(f *Field, value any, before, after int) (any, bool) {
	switch {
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
		items = append(items, blank(f.schema.Items.Schema))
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
	tree, clash := values.Tree{}, len(uses) < len(rows)
	for i, row := range rows {
		key := typed[i]
		if clash { // no row is renamed, so none can take another's place
			key = row.key
		}
		tree[key] = s.readRow(row, pointer(at, key))
		if message := keyProblem(typed[i], row.key, uses[typed[i]], clash); message != "" {
			s.faults[pointer(at, key)] = fault{text: typed[i], message: message, inKey: true}
		}
	}
	if _, unnamed := tree[""]; s.pressed(AddButton, f) && !unnamed {
		tree[""], s.focus = blank(f.schema.AdditionalProperties.Schema), pointer(at, "")
	} else if len(rows) < len(f.Children) {
		s.focus = at
	}
	return settle(f, tree, len(f.Children), len(tree))
}

func keyProblem(typed, old string, uses int, clash bool) string {
	switch {
	case typed == "":
		return "Enter a key, or remove this row."
	case uses > 1:
		return "Another row has this key."
	case clash && typed != old:
		return "This key is applied once every row has its own."
	}
	return ""
}

// readRow keeps a row that was cleared: only its button removes it.
func (s *Submission) readRow(row *Field, at string) any {
	if value, set := s.read(row, at); set {
		return value
	}
	return blank(row.schema)
}

func (s *Submission) pressed(button string, f *Field) bool { return s.input.Get(button) == f.Name }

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
