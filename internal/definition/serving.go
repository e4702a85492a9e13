package definition

import (
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/webhook"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
)

// CompileAccepted returns the kind of a definition that was accepted before, perhaps by an older Chandler
// whose validation was less strict. It reports only what makes serving dangerous or impossible.
//
// A check that is added here takes kinds away at an upgrade. One that is added to Compile alone does not.
func CompileAccepted(served *cozyv1.ApplicationDefinition, platform Platform) (*Kind, field.ErrorList) {
	settings, _ := Resolve(served, platform) // a malformed annotation counts as absent
	k := &Kind{Settings: *settings}
	errs := firstProblems(k.checkRelease, k.buildCRD, k.checkDefaults, k.checkVersions, k.checkWebhook, k.buildSchemas,
		k.buildConverter(conversion.CompileAccepted))
	if len(errs) > 0 {
		return nil, errs
	}
	_ = k.buildReserves() // reserves that do not compile fail when they are evaluated, which refuses nothing
	_ = k.buildRequires() // likewise
	_ = k.buildPlan()     // one that does not compile refuses orders
	_ = k.buildConditions()
	_ = k.buildQuantities()
	return k, nil
}

// WithSettings returns the kind of another accepted definition that has the same form digest.
func (k *Kind) WithSettings(settings *Settings) *Kind {
	next := *k
	next.Settings = *settings
	if !slices.Equal(k.Definition.Spec.Reserves, settings.Definition.Spec.Reserves) {
		_ = next.buildReserves() // as in CompileAccepted
	}
	if k.Definition.Spec.Plan != settings.Definition.Spec.Plan {
		_ = next.buildPlan()
	}
	if !slices.Equal(k.Definition.Spec.Requires, settings.Definition.Spec.Requires) {
		_ = next.buildRequires()
	}
	if !reflect.DeepEqual(k.Definition.Spec.Operations, settings.Definition.Spec.Operations) {
		_ = next.buildConditions()
	}
	return &next
}

// checkRelease makes sure that a release can be written, with the values that the platform fixes.
func (k *Kind) checkRelease() field.ErrorList {
	_, errs := parseFixed(k.Definition)
	return append(errs, requireChart(k.Definition.Spec.Release)...)
}

func (k *Kind) checkDefaults() field.ErrorList {
	if _, err := MeasureDefaults(k.CRD); err != nil {
		return k.inDefinitionTerms(field.ErrorList{err})
	}
	return nil
}

func (k *Kind) checkVersions() field.ErrorList {
	if k.StorageVersion == "" {
		return field.ErrorList{field.Required(applicationPath.Child("versions"), "one version must be the storage version")}
	}
	return nil
}

// checkWebhook makes sure that the CRD engine can make a client for the conversion webhook.
func (k *Kind) checkWebhook() field.ErrorList {
	hook, path := k.CRD.Spec.Conversion.Webhook, applicationPath.Child("conversion", "webhook", "clientConfig")
	switch {
	case hook == nil:
		return nil
	case hook.ClientConfig == nil || (hook.ClientConfig.URL == nil && hook.ClientConfig.Service == nil):
		return field.ErrorList{field.Required(path, "set url or service")}
	case len(hook.ClientConfig.CABundle) == 0:
		return nil
	}
	errs := webhook.ValidateCABundle(path.Child("caBundle"), hook.ClientConfig.CABundle)
	for _, err := range errs {
		err.BadValue = field.OmitValueType{}
	}
	return errs
}

// buildSchemas sets k.Schemas.
func (k *Kind) buildSchemas() field.ErrorList {
	k.Schemas = map[string]*structuralschema.Structural{}
	for i, version := range k.CRD.Spec.Versions {
		structural, err := structuralOf(version.Schema.OpenAPIV3Schema)
		if err != nil {
			_, path := k.schemaText(i)
			return field.ErrorList{field.Invalid(path, field.OmitValueType{}, err.Error())}
		}
		k.Schemas[version.Name] = structural
	}
	return nil
}

// structuralOf takes the steps that the CRD engine takes before it serves a version.
func structuralOf(s *schema) (*structuralschema.Structural, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(s, &internal, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	return structural, defaulting.PruneDefaults(structural)
}
