package form

import (
	"math"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/chandler-io/chandler/internal/values"
)

// Formats that a layout's schema can give a field, besides those of OpenAPI.
const (
	NameFormat         = "chandler-name"
	CoresFormat        = "chandler-cores"
	BytesFormat        = "chandler-bytes"
	StorageClassFormat = "chandler-storage-class"
)

// anything is the schema of a value that no schema describes.
var anything = &Schema{}

// isOpen tells whether a schema takes a value of any type.
func isOpen(s *Schema) bool { return s.Type == "" && !s.XIntOrString }

func itemSchema(list *Schema) *Schema {
	if list.Items == nil || list.Items.Schema == nil {
		return anything
	}
	return list.Items.Schema
}

func entrySchema(object *Schema) *Schema {
	if object.AdditionalProperties == nil || object.AdditionalProperties.Schema == nil {
		return anything
	}
	return object.AdditionalProperties.Schema
}

// containerOf returns "object" or "array" for such a value, and nothing for any other.
func containerOf(value any) string {
	switch value.(type) {
	case values.Tree:
		return "object"
	case []any:
		return "array"
	}
	return ""
}

// container is the containerOf the values that the field takes. An open field goes by its value, then by its default.
func (f *Field) container() string {
	s := f.schema
	switch {
	case s.Type == "object" || s.Type == "array":
		return s.Type
	case !isOpen(s):
		return ""
	case f.sample() != nil:
		return containerOf(f.sample())
	case len(s.Properties) > 0 || s.AdditionalProperties != nil:
		return "object"
	case s.Items != nil:
		return "array"
	}
	return ""
}

// sample is the field's value or else its default.
func (f *Field) sample() any {
	if f.value != nil {
		return f.value
	}
	return f.preset.value
}

func (b *builder) widget(f *Field) Widget {
	s, container := f.schema, f.container()
	text, _ := f.value.(string)
	switch {
	case f.value != nil && containerOf(f.value) != container:
		return YAML
	case container == "object" && len(s.Properties) > 0:
		return Group
	case container == "object":
		return Map
	case container == "array":
		return List
	case s.Type == "boolean" || len(enum(s)) > 0 || b.offersClasses(s):
		return Choice
	case strings.ContainsAny(text, "\r\n"):
		return Text
	case (s.Type == "string" || isOpen(s)) && s.Pattern == "" && s.Format == "" && (s.MaxLength == nil || *s.MaxLength > 253):
		// A one-line control would silently join the lines of a pasted certificate.
		return Text
	}
	return Line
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
