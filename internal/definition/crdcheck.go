package definition

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// validateCRD holds the kind to the rules of a real CRD. It expands defaults, so checkDefaults must have passed.
func (k *Kind) validateCRD() field.ErrorList {
	var crd apiextensions.CustomResourceDefinition
	if err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(k.CRD.DeepCopy(), &crd, nil); err != nil {
		return field.ErrorList{field.Invalid(applicationPath, field.OmitValueType{}, err.Error())}
	}
	for _, version := range crd.Spec.Versions {
		// Versions that all have the same schema share it, so this may visit one twice, to no harm.
		if shared, _ := apiextensions.GetSchemaForVersion(&crd, version.Name); shared != nil {
			completeDefaults(shared.OpenAPIV3Schema)
		}
	}
	return k.inDefinitionTerms(validation.ValidateCustomResourceDefinition(context.Background(), &crd))
}

// completeDefaults fills nested defaults into each object default. CRD validation checks a default
// against "required" before nested defaults apply, and so refuses "default: {}" where it works well.
func completeDefaults(s *apiextensions.JSONSchemaProps) {
	if s.Default != nil && (s.Type == "object" || s.Type == "array") {
		if structural, err := structuralschema.NewStructural(s); err == nil {
			defaulting.Default(*s.Default, structural.DeepCopy())
		}
	}
	for _, property := range s.Properties {
		completeDefaults(&property)
	}
	if s.Items != nil && s.Items.Schema != nil {
		completeDefaults(s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		completeDefaults(s.AdditionalProperties.Schema)
	}
}

// inDefinitionTerms moves errors about the generated CRD to the fields that its author wrote.
func (k *Kind) inDefinitionTerms(errs field.ErrorList) (moved field.ErrorList) {
	for _, err := range errs {
		// These repeat what is said of the names and versions that they derive from.
		if strings.HasPrefix(err.Field, "status.") || err.Field == "metadata.name" || err.Field == "spec.names.listKind" || err.Field == "spec.version" {
			continue
		}
		err.Field = k.definitionPath(err.Field)
		switch err.BadValue.(type) {
		case string, bool, int, int32, int64, float64:
		default:
			err.BadValue = field.OmitValueType{} // a whole schema would bury the message
		}
		moved = append(moved, err)
	}
	slices.SortStableFunc(moved, func(a, b *field.Error) int { return cmp.Compare(a.Field, b.Field) })
	if len(moved) == 0 && len(errs) > 0 {
		return field.ErrorList{field.Invalid(applicationPath, field.OmitValueType{}, errs[0].ErrorBody())}
	}
	return moved
}

var (
	// What all versions have in common is reported with no index.
	versionPath = regexp.MustCompile(`^spec\.(?:versions\[(\d+)\]\.)?(schema|validation|subresources|additionalPrinterColumns|selectableFields)(?:\[(\d+)\])?(.*)$`)
	namePaths   = strings.NewReplacer("spec.names", "spec.application", "spec.versions", "spec.application.versions",
		"spec.conversion.webhookClientConfig", "spec.application.conversion.webhook.clientConfig",
		"spec.conversion", "spec.application.conversion.webhook")
)

func (k *Kind) definitionPath(crdPath string) string {
	match := versionPath.FindStringSubmatch(crdPath)
	if match == nil {
		return namePaths.Replace(crdPath)
	}
	index, _ := strconv.Atoi(match[1])
	item, _ := strconv.Atoi(match[3])
	version, rest := applicationPath.Child("versions").Index(index), match[4]
	switch match[2] {
	case "subresources":
		return version.String() + rest
	case "additionalPrinterColumns":
		return fmt.Sprint(version.Child(match[2]).Index(item-len(defaultColumns)), rest)
	case "selectableFields":
		return fmt.Sprint(version.Child(match[2]).Index(item), rest)
	}
	if strings.HasPrefix(rest, ".openAPIV3Schema.properties[metadata]") {
		return applicationPath.Child("nameRule").String()
	}
	_, schemaPath := k.schemaText(index)
	if inSpec, ok := strings.CutPrefix(rest, ".openAPIV3Schema.properties[spec]"); ok {
		return schemaPath.String() + inSpec
	}
	return schemaPath.String()
}
