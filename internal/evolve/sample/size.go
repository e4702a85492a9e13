package sample

import (
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const (
	// maxValues bounds the Size of one sample.
	maxValues = 20_000
	// bytesPerValue is how much text counts as one more value.
	bytesPerValue = 64
)

// Size counts the values in a value. A long text counts as several.
func Size(value any) int {
	size := 1
	switch value := value.(type) {
	case string:
		size += len(value) / bytesPerValue
	case []any:
		for _, item := range value {
			size += Size(item)
		}
	case map[string]any:
		for name, inner := range value {
			size += len(name)/bytesPerValue + Size(inner)
		}
	}
	return size
}

// CheckMinimums names the minItems, minProperties or minLength, if any, that asks for more than a sample can hold.
func CheckMinimums(schema *apiextensionsv1.JSONSchemaProps) error {
	_, err := leastSize(schema, nil)
	return err
}

// leastSize returns the Size of the smallest value that has every declared field.
func leastSize(s *apiextensionsv1.JSONSchemaProps, path *field.Path) (int64, error) {
	if s == nil {
		return 1, nil
	}
	size := int64(1)
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property, err := leastSize(new(s.Properties[name]), path.Child(name))
		if err != nil {
			return 0, err
		}
		size += property
	}
	keyword, count, element := minimum(s)
	each, err := leastSize(element, path.Key("*"))
	if err != nil {
		return 0, err
	}
	if count > maxValues/each {
		return 0, fmt.Errorf("%s: its %s asks for more than the limit of %d values in a generated object", path, keyword, maxValues)
	}
	return size + max(count, 0)*each, nil
}

// minimum returns the keyword that makes a value large, how many elements it asks for, and their schema if they have one.
func minimum(s *apiextensionsv1.JSONSchemaProps) (keyword string, count int64, element *apiextensionsv1.JSONSchemaProps) {
	switch {
	case s.Items != nil:
		return "minItems", ptr.Deref(s.MinItems, 0), s.Items.Schema
	case s.AdditionalProperties != nil:
		return "minProperties", ptr.Deref(s.MinProperties, 0), s.AdditionalProperties.Schema
	case s.MinProperties != nil:
		return "minProperties", *s.MinProperties, nil
	}
	return "minLength", ptr.Deref(s.MinLength, 0) / bytesPerValue, nil
}
