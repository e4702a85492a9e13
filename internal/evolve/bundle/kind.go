package bundle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/definition"
)

// Kind is an application kind or an ordinary CRD.
type Kind struct {
	Source string
	CRD    *apiextensionsv1.CustomResourceDefinition
	// Definition is nil for an ordinary CRD.
	Definition *cozyv1.ApplicationDefinition
	Rules      []chandlerv1.ConversionRule
	// Converter is nil if the kind converts by an external webhook, or by rules that do not compile.
	Converter *conversion.Converter
	// SetsConversion is true for a CRD whose manifest has spec.conversion.
	SetsConversion bool

	// compiled is nil for an ordinary CRD.
	compiled *definition.Kind
	schemas  map[string]*Schema
}

// Compiled returns an application kind as the server has it, or nil for an ordinary CRD.
func (k *Kind) Compiled() *definition.Kind { return k.compiled }

// SpellQuantities does to an object what the server does before it validates an application.
func (k *Kind) SpellQuantities(version string, obj map[string]any) {
	if k.compiled != nil {
		k.compiled.SpellQuantities(version, obj)
	}
}

func newKind(source string, crd *apiextensionsv1.CustomResourceDefinition) *Kind {
	k := &Kind{Source: source, CRD: crd, schemas: map[string]*Schema{}}
	if crd.Spec.Conversion == nil || crd.Spec.Conversion.Webhook == nil {
		k.Converter, _ = conversion.Compile(nil, conversion.VersionsOf(crd), nil) // no rules, so no errors
	}
	return k
}

// Schema returns the schema of a version.
func (k *Kind) Schema(version string) (*Schema, error) {
	if s := k.schemas[version]; s != nil {
		return s, nil
	}
	declared, err := apihelpers.GetSchemaForVersion(k.CRD, version)
	if err != nil || declared == nil {
		return nil, fmt.Errorf("%s has no version %q", k.CRD.Name, version)
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(declared.OpenAPIV3Schema, &internal, nil); err != nil {
		return nil, err
	}
	defaults, tooLarge := definition.MeasureDefaults(k.CRD)
	if tooLarge != nil {
		return nil, fmt.Errorf("%s: %w", k.CRD.Name, tooLarge)
	}
	s := &Schema{defaults: defaults[version]}
	if s.structural, err = structuralschema.NewStructural(&internal); err != nil {
		return nil, err
	}
	if s.bounds, _, err = validation.NewSchemaValidator(&internal); err != nil {
		return nil, err
	}
	s.rules = cel.NewValidator(s.structural, true, celconfig.PerCallLimit)
	k.schemas[version] = s
	return s, nil
}

// Schema treats objects of one version as the API server would.
type Schema struct {
	structural *structuralschema.Structural
	defaults   *definition.Defaults
	bounds     validation.SchemaValidator
	rules      *cel.Validator
}

// WithDefaults returns a copy of obj that has the schema's defaults. It leaves them out if they are too large,
// for which Validate refuses the object.
func (s *Schema) WithDefaults(obj map[string]any) map[string]any {
	obj = runtime.DeepCopyJSON(obj)
	defaulting.PruneNonNullableNullsWithoutDefaults(obj, s.structural)
	if s.defaultsFit(obj) {
		defaulting.Default(obj, s.structural)
	}
	return obj
}

func (s *Schema) defaultsFit(obj map[string]any) bool {
	return s.defaults.Growth(obj) <= definition.MaxDefaultGrowth
}

// Validate returns what the API server would hold against obj, unknown fields included, in a stable order.
func (s *Schema) Validate(ctx context.Context, obj map[string]any) field.ErrorList {
	if !s.defaultsFit(obj) {
		return field.ErrorList{field.Forbidden(field.NewPath("spec"), fmt.Sprintf(
			"defaults would add more than the limit of %d MiB to the object", definition.MaxDefaultGrowth>>20))}
	}
	obj = s.WithDefaults(obj)
	unknown := pruning.PruneWithOptions(obj, s.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	errs := validation.ValidateCustomResource(nil, obj, s.bounds)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, obj)...)
	if len(errs) == 0 {
		errs, _ = s.rules.Validate(ctx, nil, s.structural, obj, nil, celconfig.RuntimeCELCostBudget)
	}
	if named := (unstructured.Unstructured{Object: obj}); named.GetName()+named.GetGenerateName() == "" {
		errs = append(errs, field.Required(field.NewPath("metadata", "name"), ""))
	}
	for _, path := range unknown {
		errs = append(errs, field.Forbidden(field.NewPath(path), "unknown field"))
	}
	return sorted(errs)
}

func sorted(errs field.ErrorList) field.ErrorList {
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return errs
}

// validateCRD gives a CRD its defaults, and checks it as the API server would.
func validateCRD(crd *apiextensionsv1.CustomResourceDefinition) field.ErrorList {
	if _, tooLarge := definition.MeasureDefaults(crd); tooLarge != nil {
		return field.ErrorList{tooLarge}
	}
	crd.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	var internal apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil); err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())}
	}
	errs := crdvalidation.ValidateCustomResourceDefinition(context.Background(), &internal)
	errs = slices.DeleteFunc(errs, func(err *field.Error) bool { return strings.HasPrefix(err.Field, "status.") })
	for _, err := range errs {
		if _, short := err.BadValue.(string); !short {
			err.BadValue = field.OmitValueType{}
		}
	}
	return sorted(errs)
}

func validateName(name string) field.ErrorList {
	if problems := utilvalidation.IsDNS1123Subdomain(name); len(problems) > 0 {
		return field.ErrorList{field.Invalid(field.NewPath("metadata", "name"), name, problems[0])}
	}
	return nil
}
