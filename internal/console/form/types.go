package form

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Type is what the user says a value is, where the schema takes any. Nothing is guessed from the text.
type Type string

// The types, spelled as the form shows them.
const (
	AsText    Type = "Text"
	AsNumber  Type = "Number"
	AsBoolean Type = "True/false"
	AsList    Type = "List"
	AsMap     Type = "Map"
	AsYAML    Type = "YAML"
)

var types = []Type{AsText, AsNumber, AsBoolean, AsList, AsMap, AsYAML}

// Types are the choices for a field's Type.
func (*Field) Types() []Type { return types }

// typeOf returns the type that an open field starts with, or nothing if the user has no say.
func typeOf(f *Field) Type {
	emptyRow := f.isRow() && len(f.Children) == 0
	switch {
	case !isOpen(f.schema) || f.schema.Format != "":
		return ""
	case f.Widget == List && emptyRow:
		return AsList
	case f.Widget == Map && emptyRow:
		return AsMap
	case f.Widget != Line && f.Widget != Text:
		return ""
	}
	sample := f.sample()
	if sample == "" && f.isRow() && f.parent.Widget == List { // a new item is like the one before it
		sample = f.parent.Children[max(0, slices.Index(f.parent.Children, f)-1)].value
	}
	switch sample.(type) {
	case int64, float64:
		return AsNumber
	case bool:
		return AsBoolean
	}
	return AsText
}

// parseAs reads text as a value of a type that has no rows.
func parseAs(as Type, text string) (any, error) {
	trimmed := strings.TrimSpace(text)
	switch as {
	case AsYAML:
		return ParseYAML(text)
	case AsBoolean:
		if word := strings.ToLower(trimmed); word == "true" || word == "false" {
			return word == "true", nil
		}
		return nil, errors.New("must be true or false. To keep it as it is, choose Text")
	case AsNumber:
		number, ok := parseNumber(trimmed)
		if !ok {
			return nil, errors.New("must be a number. To keep it as it is, choose Text")
		}
		if read := inline(number); read != trimmed {
			return nil, fmt.Errorf("as a number, this is %s. Write that, or choose Text to keep it as it is", read)
		}
		return number, nil
	}
	return text, nil
}
