// Package form turns a schema and a document into fields, and a submission of those fields into the
// next document. It changes only what the user changed, so whatever a form cannot show survives it.
package form

import (
	"encoding/hex"
	"hash/fnv"
	"strings"
	"unicode"

	"github.com/chandler-io/chandler/internal/console/form/prose"
)

// Widget is how a field is edited.
type Widget string

// The widgets. Group, List and Map hold other fields.
const (
	Line   Widget = "line"
	Text   Widget = "text"
	Choice Widget = "choice"
	YAML   Widget = "yaml"
	Group  Widget = "group"
	List   Widget = "list"
	Map    Widget = "map"
)

// Field is one value of the document, whether or not it is set.
type Field struct {
	// Name is the value's JSON pointer, and the name of its control.
	Name string
	// Path is the value's place as the API server's messages spell it.
	Path        string
	Label       string
	Description string
	Widget      Widget
	Required    bool
	// Content is what the control holds, and Placeholder what applies while it is empty.
	Content, Placeholder string
	// Limits says in words which numbers the schema allows.
	Limits  string
	Options []Option
	// Type is set if the schema leaves the value's type to the user.
	Type Type
	// Children are the fields of a group, the items of a list or the entries of a map.
	Children []*Field
	// DefaultRows is true if the field is unset, and its rows are those of its default.
	DefaultRows bool
	// Key is the key of a map's entry, as the user last typed it.
	Key    string
	Errors []string
	// Featured fields are shown at the top of the form, and not among their siblings.
	Featured bool
	// Focused marks the row that was just added.
	Focused bool

	parent *Field
	key    string
	schema *Schema
	value  any
	set    bool
	// inherited is a default that the field has only while its group is unset.
	inherited any
	preset    preset
	// others marks the map of those entries of a group that its schema does not name. It has the group's name and path.
	others bool
	// faulty is true if the control holds input that could not be read.
	faulty bool
}

// ID identifies the field in a page.
func (f *Field) ID() string {
	sum := fnv.New64a()
	sum.Write([]byte(f.Name))
	if f.others {
		sum.Write([]byte{0})
	}
	return "f" + hex.EncodeToString(sum.Sum(nil))
}

// KeyName is the name of the control that holds the key of a map's entry.
func (f *Field) KeyName() string { return "key:" + f.Name }

// TypeName is the name of the control that holds the field's Type.
func (f *Field) TypeName() string { return "type:" + f.Name }

// Hint is the description, ready to show.
func (f *Field) Hint() []prose.Span { return prose.Parse(f.Description) }

// Restorable tells whether a browser without script may keep the control's content for its Back button. It writes
// that to disk, so free text, which may be a password, is not. Nor are rows, whose places can change meanwhile.
func (f *Field) Restorable() bool {
	s := f.schema
	isNumber := s.Type == "integer" || s.Type == "number" || dimensionOf(s, f.Name) != ""
	return f.depth() == 0 && f.Type == "" && (f.Widget == Choice || isNumber || s.Format == NameFormat)
}

// Nested tells whether the field holds other fields.
func (f *Field) Nested() bool { return f.Widget == Group || f.Widget == List || f.Widget == Map }

// Lines is the height of the field's control, for browsers that cannot fit it to its content.
func (f *Field) Lines() int { return min(strings.Count(f.Content, "\n")+1, 16) }

// Size counts the settings shown in the field. A list or a map is one.
func (f *Field) Size() int { return f.count(func(*Field) bool { return true }) }

// Filled counts the settings shown in the field that have a value.
func (f *Field) Filled() int { return f.count(func(leaf *Field) bool { return leaf.set }) }

func (f *Field) count(counts func(*Field) bool) (n int) {
	if f.Widget != Group {
		if counts(f) {
			return 1
		}
		return 0
	}
	for _, child := range f.Children {
		if !child.Featured {
			n += child.count(counts)
		}
	}
	return n
}

// NeedsAttention tells whether an error or a new row is shown in the field.
func (f *Field) NeedsAttention() bool {
	for _, child := range f.Children {
		if !child.Featured && child.NeedsAttention() {
			return true
		}
	}
	return f.Focused || len(f.Errors) > 0
}

// trail names the field together with the groups and rows that it is shown in.
func (f *Field) trail() string {
	trail := f.Label
	for ; !f.Featured && f.parent != nil && strings.Contains(f.parent.Path, "."); f = f.parent {
		if f.parent.Widget == Group { // a row's label already names its collection
			trail = f.parent.Label + " › " + trail
		}
	}
	return trail
}

func (f *Field) isRow() bool { return f.parent != nil && f.parent.Widget != Group }

// depth counts the rows that the field is or lies in.
func (f *Field) depth() (n int) {
	for ; f != nil; f = f.parent {
		if f.isRow() {
			n++
		}
	}
	return n
}

func (f *Field) walk(visit func(*Field)) {
	visit(f)
	for _, child := range f.Children {
		child.walk(visit)
	}
}

func (f *Field) child(key string) *Field {
	for _, child := range f.Children {
		if child.key == key && !child.others {
			return child
		}
	}
	return nil
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1", "\r", "~r", "\n", "~n", "\x00", "~z")

// pointer extends a JSON pointer. It also escapes what a browser would alter in a control's name.
func pointer(parent, key string) string { return parent + "/" + pointerEscaper.Replace(key) }

// label turns storageClass into "Storage class". A key that is no plain identifier stays as it is.
func label(key string) string {
	if key == "" || strings.ContainsAny(key, "./ ") {
		return key
	}
	var words []string
	runes, start := []rune(key), 0
	for i := 1; i <= len(runes); i++ {
		if i == len(runes) || runes[i] == '_' || startsWord(runes, i) {
			if word := strings.Trim(string(runes[start:i]), "_"); word != "" {
				words = append(words, spell(word))
			}
			start = i
		}
	}
	if len(words) == 0 {
		return key
	}
	text := []rune(strings.Join(words, " "))
	text[0] = unicode.ToUpper(text[0])
	return string(text)
}

func startsWord(runes []rune, i int) bool {
	if !unicode.IsUpper(runes[i]) {
		return false
	}
	// The last capital of an acronym starts the next word, unless a plural s is all that follows.
	followed := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && string(runes[i+1:]) != "s"
	return !unicode.IsUpper(runes[i-1]) || followed
}

func spell(word string) string {
	switch lower := strings.ToLower(word); lower {
	case "api", "ca", "cpu", "dns", "gpu", "http", "https", "id", "ip", "rbac", "sql", "ssh", "ssl", "tcp", "tls", "ttl", "udp", "uri", "url":
		return strings.ToUpper(word)
	default:
		if runes := []rune(word); len(runes) > 1 && unicode.IsUpper(runes[1]) {
			return word
		}
		return lower
	}
}
