package form

import (
	"slices"
)

// Option is one choice. The one with no value leaves the field unset.
type Option struct{ Value, Label string }

// StorageClass is one of the cluster's.
type StorageClass struct {
	Name string
	// Default marks the class of volumes that name none.
	Default bool
}

func (b *builder) offersClasses(s *Schema) bool {
	return s.Format == StorageClassFormat && len(b.classes) > 0 && len(enum(s)) == 0
}

// fillChoice sets a field's options, and selects one. A stored value is always among them, so that it can stay.
func (b *builder) fillChoice(f *Field) {
	unset, stranger := "Not set", ""
	var offered []Option
	if b.offersClasses(f.schema) {
		stranger = " (not in this cluster)"
		for _, class := range b.classes {
			offered = append(offered, Option{class.Name, class.Name})
			if class.Default {
				unset = "Cluster's default (now " + class.Name + ")"
			}
		}
	} else {
		for _, value := range allowed(f.schema) {
			offered = append(offered, Option{option(value), option(value)})
		}
	}
	if f.Placeholder != "" {
		unset = "Default (" + f.Placeholder + ")"
	}
	f.Options = append([]Option{{Label: unset}}, offered...)

	stored := option(f.value)
	isOffered := slices.ContainsFunc(offered, func(o Option) bool { return o.Value == stored })
	if f.value == nil || (f.value == "" && !isOffered) {
		return
	}
	f.Content = stored
	if !isOffered {
		f.Options = append(f.Options, Option{stored, stored + stranger})
	}
}

func allowed(s *Schema) []any {
	if s.Type == "boolean" && len(enum(s)) == 0 {
		return []any{true, false}
	}
	var all []any
	for _, raw := range enum(s) {
		all = append(all, decode(&raw))
	}
	return all
}

// option spells a choice. The empty text stands for no choice, so the empty string gets quotes.
func option(value any) string {
	if value == "" {
		return `""`
	}
	return inline(value)
}

// chosen returns the value of an option. Text that is none stays text, for the API server to judge.
func chosen(s *Schema, text string) any {
	for _, value := range allowed(s) {
		if option(value) == text {
			return value
		}
	}
	return text
}
