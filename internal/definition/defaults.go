package definition

import (
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// MaxDefaultGrowth is how many bytes of JSON defaulting may add: to all the defaults of a kind together,
// and to one object that is written to the server or read by a command.
const MaxDefaultGrowth = 2 << 20

// Defaults works out how much a schema's defaults would add to a value, without adding it.
//
// Kubernetes fills defaults into defaults. A list whose default has six items, each with such a list, and so
// on for twelve levels, takes 2 KB to write and two billion objects to hold. A nil Defaults adds nothing.
type Defaults struct {
	// size is that of the default, with the defaults below filled in. Zero is no default.
	size     int64
	nullable bool
	// toEmpty is what an empty object gains.
	toEmpty int64

	properties map[string]*Defaults
	// items is for the items of a list, and others for the keys of an object that are not in properties.
	items, others *Defaults
}

// Growth returns about how many bytes of JSON defaulting adds to a value. It follows defaulting.Default
// of k8s.io/apiextensions-apiserver, and takes time in proportion to the value alone.
func (d *Defaults) Growth(value any) (bytes int64) {
	if d == nil {
		return 0
	}
	switch value := value.(type) {
	case nil:
		if !d.nullable {
			return d.size
		}
	case []any:
		for _, item := range value {
			bytes += d.items.Growth(item)
		}
	case map[string]any:
		bytes = d.toEmpty
		for name, inner := range value {
			if property := d.properties[name]; property != nil {
				bytes += property.Growth(inner) - property.sizeAsField(name)
			} else {
				bytes += d.others.Growth(inner)
			}
		}
	}
	return bytes
}

// Repeats reports whether some default applies to each item of a list or a map. If none does, no value grows by
// more than the size of the schema's defaults.
func (d *Defaults) Repeats() bool { return d.repeats(false) }

func (d *Defaults) repeats(inCollection bool) bool {
	if d == nil {
		return false
	}
	for _, property := range d.properties {
		if property.repeats(inCollection) {
			return true
		}
	}
	return (inCollection && d.size > 0) || d.items.repeats(true) || d.others.repeats(true)
}

func (d *Defaults) sizeAsField(name string) int64 {
	if d.size == 0 {
		return 0
	}
	return int64(len(name)+len(`"":,`)) + d.size
}

// MeasureDefaults returns the Defaults of each version of a CRD, which need not be valid. If they grow past
// MaxDefaultGrowth, it names the default at which they do. Call it before anything applies them.
func MeasureDefaults(crd *apiextensionsv1.CustomResourceDefinition) (map[string]*Defaults, *field.Error) {
	m, byVersion := &measurer{}, map[string]*Defaults{}
	for i, version := range crd.Spec.Versions {
		if version.Schema != nil {
			path := field.NewPath("spec", "versions").Index(i).Child("schema", "openAPIV3Schema")
			byVersion[version.Name] = m.measure(version.Schema.OpenAPIV3Schema, path)
		}
	}
	if m.tooLarge != nil {
		return nil, m.tooLarge
	}
	return byVersion, nil
}

// measurer adds up the growth of defaults, the deepest first. It stops at the limit, so no sum overflows.
type measurer struct {
	growth   int64
	tooLarge *field.Error
}

func (m *measurer) measure(s *schema, path *field.Path) *Defaults {
	if s == nil {
		return nil
	}
	d := &Defaults{nullable: s.Nullable, properties: make(map[string]*Defaults, len(s.Properties))}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := m.measure(new(s.Properties[name]), path.Child("properties").Key(name))
		d.properties[name] = property
		d.toEmpty += property.sizeAsField(name)
	}
	if s.Items != nil {
		d.items = m.measure(s.Items.Schema, path.Child("items"))
	}
	if s.AdditionalProperties != nil {
		d.others = m.measure(s.AdditionalProperties.Schema, path.Child("additionalProperties"))
	}
	var value any
	if m.tooLarge != nil || s.Default == nil || utiljson.Unmarshal(s.Default.Raw, &value) != nil || value == nil {
		return d
	}
	growth := d.Growth(value)
	if m.growth += growth; m.growth > MaxDefaultGrowth {
		m.tooLarge = field.Forbidden(path.Child("default"), fmt.Sprintf(
			"with the defaults below it filled in, the kind's defaults grow by more than the limit of %d MiB", MaxDefaultGrowth>>20))
		return d
	}
	d.size = int64(len(s.Default.Raw)) + growth
	return d
}
