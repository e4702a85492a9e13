package lint

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/evolve/bundle"
	"github.com/chandler-io/chandler/internal/evolve/sample"
)

// defaultSamples is how many objects are made up for each pair of versions. The first has all fields.
const defaultSamples = 20

// checkDefaults warns of a field that one version leaves unset and another gives a default. An object gains that value
// when it is stored in, or edited through, the other version, and nobody has asked for that.
func (l *linter) checkDefaults(kind *bundle.Kind) {
	if kind.Converter == nil {
		return
	}
	versions := conversion.VersionsOf(kind.CRD)
	for _, from := range versions {
		for _, to := range versions {
			if from.Name == to.Name || sample.CheckMinimums(from.Schema) != nil {
				continue
			}
			gained := gainedThrough(kind, from, to)
			for _, path := range slices.Sorted(maps.Keys(gained)) {
				l.report(severityWarning, "%s: %s: an object of %s without %s gets %s there once it is stored in or edited through %s, which has that default; "+
					"give both versions the default, or neither", kind.Source, kind.CRD.Spec.Names.Kind, from.Name, path, compact(gained[path]), to.Name)
			}
		}
	}
}

// gainedThrough returns the values that objects gain on their way to another version and back, by their paths.
// It leaves the objects that cannot be converted to checkConversion.
func gainedThrough(kind *bundle.Kind, from, to conversion.Version) map[string]any {
	source, sourceErr := kind.Schema(from.Name)
	target, targetErr := kind.Schema(to.Name)
	if sourceErr != nil || targetErr != nil {
		return nil
	}
	gained := map[string]any{}
	try := func(obj map[string]any) {
		obj = source.WithDefaults(obj)
		there, err := kind.Converter.Convert(obj, to.Name)
		if err != nil {
			return
		}
		if back, err := kind.Converter.Convert(target.WithDefaults(there), from.Name); err == nil {
			noteGains("", content(obj), content(back), from.Schema, gained)
		}
	}
	generator, size := sample.New(1), 0
	for i := 0; i < defaultSamples && size < maxSampleValues; i++ {
		obj := newSample(generator, kind, from, i == 0)
		size += sample.Size(obj)
		try(obj)
		// Chance would seldom leave out just the field that matters, deep in an object.
		if there, err := kind.Converter.Convert(obj, to.Name); err == nil {
			there = runtime.DeepCopyJSON(there)
			unsetDefaulted(there, to.Schema)
			unstructured.RemoveNestedField(there, "metadata", "annotations", conversion.KeptAnnotation)
			if bare, err := kind.Converter.Convert(there, from.Name); err == nil {
				unstructured.RemoveNestedField(bare, "metadata", "annotations", conversion.KeptAnnotation)
				try(bare)
			}
		}
	}
	return gained
}

// unsetDefaulted removes the values that a schema has defaults for, other than objects.
func unsetDefaulted(value any, schema *apiextensionsv1.JSONSchemaProps) {
	switch value := value.(type) {
	case map[string]any:
		for name, property := range schema.Properties {
			if property.Default != nil && property.Type != "object" {
				delete(value, name)
			}
			unsetDefaulted(value[name], &property)
		}
	case []any:
		for _, item := range value {
			if schema.Items != nil && schema.Items.Schema != nil {
				unsetDefaulted(item, schema.Items.Schema)
			}
		}
	}
}

// noteGains notes each value that is in after and not in before, if the schema has a field for it. An empty object is no value.
func noteGains(path string, before, after any, schema *apiextensionsv1.JSONSchemaProps, gained map[string]any) {
	switch after := after.(type) {
	case nil:
	case map[string]any:
		had, _ := before.(map[string]any)
		for name, property := range schema.Properties {
			noteGains(path+"."+name, had[name], after[name], &property, gained)
		}
	case []any:
		had, existed := before.([]any)
		if !existed {
			gained[path[1:]] = after
		}
		for i := range min(len(had), len(after)) {
			if schema.Items != nil && schema.Items.Schema != nil {
				noteGains(path+"[]", had[i], after[i], schema.Items.Schema, gained)
			}
		}
	default:
		if before == nil {
			gained[path[1:]] = after
		}
	}
}
