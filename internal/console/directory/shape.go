package directory

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/quantities"
	"github.com/chandler-io/chandler/internal/definition/speccel"
)

// Shape is what an application of a kind may hold.
type Shape struct {
	// Schema is that of the whole object. Its quantities and storage classes have the formats of package form.
	Schema *apiextensionsv1.JSONSchemaProps
	// Reserved holds the paths that users cannot set.
	Reserved [][]string
	// NameHint says which names are allowed. It is empty if the definition cannot be read.
	NameHint string
	// HasStorageClass is true if some field names a storage class.
	HasStorageClass bool
}

func shapeOf(def *cozyv1.ApplicationDefinition, group string, chosen cozyv1.Version) (Shape, error) {
	compiled, errs := definition.CompileAccepted(def, definition.Platform{Group: group})
	if len(errs) > 0 {
		return Shape{}, fmt.Errorf("definition %s: %w", def.Name, errs.ToAggregate())
	}
	var shape Shape
	for _, v := range compiled.CRD.Spec.Versions {
		if v.Name == chosen.Name {
			shape.Schema = v.Schema.OpenAPIV3Schema
		}
	}
	structural := compiled.Schemas[chosen.Name]
	shape.NameHint = nameHint(structural.Properties["metadata"].Properties["name"])
	shape.markQuantities(def, chosen)
	if chosen.Storage { // fixed values and reserves are written for this version
		for _, path := range compiled.FixedPaths {
			shape.Reserved = append(shape.Reserved, append([]string{"spec"}, path...))
		}
		shape.markReserves(def.Spec.Reserves, structural.Properties["spec"])
	}
	if def.Spec.Release.Chart == nil {
		shape.Reserved = append(shape.Reserved, []string{"appVersion"})
	}
	return shape, nil
}

// nameHint gives the usual rule for names only if the kind's own rule accepts a usual name.
func nameHint(name structuralschema.Structural) string {
	const usual = "Lower-case letters, digits and dashes, starting with a letter."
	if len(name.XValidations) == 0 {
		return usual
	}
	rule := name.XValidations[0]
	own := form.Sentence(cmp.Or(rule.Message, "must satisfy `"+rule.Rule+"`"))
	validator := cel.NewValidator(&name, false, celconfig.PerCallLimit)
	if errs, _ := validator.Validate(context.Background(), nil, &name, "my-db1", nil, celconfig.RuntimeCELCostBudget); len(errs) > 0 {
		return own
	}
	return usual + " " + own
}

// markReserves gives a format to each field that reserves take as it is.
func (s *Shape) markReserves(reserves []cozyv1.Reservation, spec structuralschema.Structural) {
	if len(reserves) == 0 {
		return
	}
	env, err := speccel.NewEnv(&spec)
	if err != nil {
		return // the fields still take text
	}
	mark := func(source string, result speccel.Result, format string) bool {
		expression, _ := env.Compile(source, result, nil) // one that does not compile selects nothing
		path := expression.Selected()
		return path != nil && setFormat(s.Schema, slices.Concat([]string{"spec"}, path), format)
	}
	for _, r := range reserves {
		mark(r.CPU, speccel.Quantity, form.CoresFormat)
		mark(r.Memory, speccel.Quantity, form.BytesFormat)
		mark(r.Storage, speccel.Quantity, form.BytesFormat)
		if mark(r.StorageClass, speccel.Text, form.StorageClassFormat) {
			s.HasStorageClass = true
		}
	}
}

// setFormat reports whether the schema declares a field at this path.
func setFormat(schema *form.Schema, path []string, format string) bool {
	if len(path) == 0 {
		schema.Format = format
		return true
	}
	property, declared := schema.Properties[path[0]]
	if !declared || !setFormat(&property, path[1:], format) {
		return false
	}
	schema.Properties[path[0]] = property
	return true
}

// The mark x-chandler-quantity does not say what a field measures, so its key has to.
var (
	coresKey = regexp.MustCompile(`(?i)cpu|cores`)
	bytesKey = regexp.MustCompile(`(?i)memory|size|storage|disk`)
)

func (s *Shape) markQuantities(def *cozyv1.ApplicationDefinition, version cozyv1.Version) {
	text := []byte(def.Spec.Application.OpenAPISchema)
	if version.Schema != nil {
		text = version.Schema.Raw
	}
	marked, _ := quantities.Find(text) // without marks, the fields still take text
	markFields(s.Schema, "", &quantities.Fields{Properties: map[string]*quantities.Fields{"spec": marked}})
}

func markFields(schema *form.Schema, key string, marked *quantities.Fields) {
	switch {
	case marked == nil:
		return
	case marked.Quantity && coresKey.MatchString(key):
		schema.Format = form.CoresFormat
	case marked.Quantity && bytesKey.MatchString(key):
		schema.Format = form.BytesFormat
	case schema.Items != nil && schema.Items.Schema != nil:
		markFields(schema.Items.Schema, key, marked.Items)
	}
	for name, below := range marked.Properties {
		if property, declared := schema.Properties[name]; declared {
			markFields(&property, name, below)
			schema.Properties[name] = property
		}
	}
}
