package conversion

import (
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/chandler-io/chandler/internal/values"
)

type kind string

const (
	kindAny         kind = "any"
	kindObject      kind = "object"
	kindArray       kind = "array"
	kindString      kind = "string"
	kindInteger     kind = "integer"
	kindNumber      kind = "number"
	kindBoolean     kind = "boolean"
	kindIntOrString kind = "int-or-string"
)

// shape is the part of a schema that decides which values a field can hold. A nil shape is an undeclared field.
type shape struct {
	kind     kind
	nullable bool
	fields   map[string]*shape
	// elem is the shape of a list's items, or of the fields of an object that are not in fields.
	elem *shape
	// keys identify the items of a list.
	keys []string
	// maxSize bounds the length of a string, list or map. Zero is no bound.
	maxSize uint64
}

var anyShape = &shape{kind: kindAny, nullable: true}

// rootShape is the shape of a whole object, as rules see it.
func rootShape(schema *apiextensionsv1.JSONSchemaProps) *shape {
	root := &shape{kind: kindObject, fields: map[string]*shape{}, elem: anyShape}
	if declared := shapeOf(schema); declared.kind == kindObject {
		maps.Copy(root.fields, declared.fields)
		root.elem = declared.elem
	}
	delete(root.fields, "apiVersion")
	delete(root.fields, "kind")
	root.fields["metadata"] = metadataShape()
	return root
}

func shapeOf(schema *apiextensionsv1.JSONSchemaProps) *shape {
	if schema == nil {
		return anyShape
	}
	s := &shape{kind: kind(schema.Type), nullable: schema.Nullable, keys: schema.XListMapKeys}
	s.maxSize = uint64(max(0, ptr.Deref(schema.MaxLength, 0), ptr.Deref(schema.MaxItems, 0), ptr.Deref(schema.MaxProperties, 0)))
	switch {
	case schema.XIntOrString:
		s.kind = kindIntOrString
	case s.kind == kindObject, s.kind == "" && len(schema.Properties) > 0:
		s.kind = kindObject
		s.addFields(schema)
	case s.kind == kindArray:
		s.elem = anyShape
		if schema.Items != nil {
			s.elem = shapeOf(schema.Items.Schema)
		}
	case s.kind == "":
		s.kind = kindAny
	}
	return s
}

func (s *shape) addFields(schema *apiextensionsv1.JSONSchemaProps) {
	s.fields = make(map[string]*shape, len(schema.Properties))
	for name, property := range schema.Properties {
		s.fields[name] = shapeOf(&property)
	}
	if schema.XEmbeddedResource {
		s.fields["apiVersion"], s.fields["kind"], s.fields["metadata"] = anyShape, anyShape, anyShape
	}
	if more := schema.AdditionalProperties; more != nil && (more.Allows || more.Schema != nil) {
		s.elem = shapeOf(more.Schema)
	} else if ptr.Deref(schema.XPreserveUnknownFields, false) {
		s.elem = anyShape
	}
}

func (s *shape) field(name string) *shape {
	switch {
	case s == nil:
		return nil
	case s.kind == kindAny:
		return anyShape
	case s.kind != kindObject:
		return nil
	}
	if field := s.fields[name]; field != nil {
		return field
	}
	return s.elem
}

func (s *shape) item() *shape {
	switch {
	case s == nil:
		return nil
	case s.kind == kindAny:
		return anyShape
	case s.kind != kindArray:
		return nil
	}
	return s.elem
}

func (s *shape) at(path values.Path) *shape {
	for _, name := range path {
		s = s.field(name)
	}
	return s
}

// admits reports whether a value has the shape's type. It does not look inside objects and lists.
func (s *shape) admits(value any) bool {
	if s == nil {
		return false
	}
	if value == nil {
		return s.nullable
	}
	if s.kind == kindAny {
		return true
	}
	switch value.(type) {
	case map[string]any:
		return s.kind == kindObject
	case []any:
		return s.kind == kindArray
	case string:
		return s.kind == kindString || s.kind == kindIntOrString
	case bool:
		return s.kind == kindBoolean
	}
	_, whole := integer(value)
	return s.kind == kindNumber || whole && (s.kind == kindInteger || s.kind == kindIntOrString)
}

// overlaps reports whether the two shapes have values in common.
func (s *shape) overlaps(other *shape) bool {
	if s.kind == kindAny || other.kind == kindAny {
		return true
	}
	if s.kind == other.kind {
		return s.elem == nil || other.elem == nil || s.elem.overlaps(other.elem)
	}
	return s.admits("") && other.admits("") || s.admits(int64(0)) && other.admits(int64(0))
}

func (s *shape) String() string {
	if s.kind == kindArray {
		return "array of " + s.elem.String()
	}
	return string(s.kind)
}

// carry copies as much of a value of shape from as shape to can hold, leaving out the sources of moves.
// A field that neither shape declares is no business of the rules, and passes through.
func carry(value any, from, to *shape, moved *pathTree) slot {
	if from == nil && to == nil {
		return filled(clone(value))
	}
	if !to.admits(value) {
		return slot{}
	}
	switch value := value.(type) {
	case map[string]any:
		return carryFields(value, from, to, moved)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			carried := carry(item, from.item(), to.item(), nil)
			if !carried.full {
				return slot{} // a list with gaps would be another list
			}
			items[i] = carried.value
		}
		return filled(items)
	}
	return filled(value)
}

func carryFields(object map[string]any, from, to *shape, moved *pathTree) slot {
	out := make(map[string]any, len(object))
	emptied := false
	for name, value := range object {
		below := moved.child(name)
		var carried slot
		if below == nil || below.move == nil {
			carried = carry(value, from.field(name), to.field(name), below)
		}
		if carried.full {
			out[name] = carried.value
		} else if below != nil {
			emptied = true
		}
	}
	if emptied && len(out) == 0 && !moved.stays {
		return slot{}
	}
	return filled(out)
}

// fit copies as much of a value as the shape declares.
func (s *shape) fit(value any) slot { return carry(value, anyShape, s, nil) }
