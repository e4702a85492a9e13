package definition

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/util/jsonpath"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/definition/chartversion"
)

// maxReleaseName is Helm's limit.
const maxReleaseName = 53

func (k *Kind) validateApplication() (errs field.ErrorList) {
	app := k.Definition.Spec.Application
	if app.OpenAPISchema != "" && len(app.Versions) > 0 {
		errs = append(errs, field.Forbidden(applicationPath.Child("openAPISchema"), "may not be set together with versions"))
	}
	if len(ServedVersions(k.Definition)) == 0 {
		errs = append(errs, field.Required(applicationPath.Child("versions"), "at least one version must be served"))
	}
	for i, version := range Versions(k.Definition) {
		errs = append(errs, validateColumns(version, applicationPath.Child("versions").Index(i))...)
		if text, path := k.schemaText(i); len(text) > MaxSchemaBytes {
			errs = append(errs, field.TooLong(path, "", MaxSchemaBytes))
		}
	}
	errs = append(errs, validateRollout(k.Definition.Spec.Rollout)...)
	rules := len(k.rules())
	if rules > 0 && app.Conversion.Webhook != nil {
		errs = append(errs, field.Forbidden(applicationPath.Child("conversion", "webhook"), "may not be set together with rules"))
	}
	if rules > conversion.MaxRules {
		errs = append(errs, field.TooMany(applicationPath.Child("conversion", "rules"), rules, conversion.MaxRules))
	}
	return errs
}

// validateColumns parses each path, which CRD validation does not.
func validateColumns(v cozyv1.Version, path *field.Path) (errs field.ErrorList) {
	for i, column := range v.AdditionalPrinterColumns {
		if err := jsonpath.New(column.Name).Parse("{" + column.JSONPath + "}"); err != nil {
			errs = append(errs, field.Invalid(path.Child("additionalPrinterColumns").Index(i).Child("jsonPath"), column.JSONPath, err.Error()))
		}
	}
	return errs
}

func (k *Kind) validateDepth() (errs field.ErrorList) {
	for i, version := range k.CRD.Spec.Versions {
		if depth(version.Schema.OpenAPIV3Schema.Properties["spec"]) > MaxSchemaDepth {
			_, path := k.schemaText(i)
			errs = append(errs, field.Invalid(path, field.OmitValueType{}, fmt.Sprintf("nests deeper than %d levels", MaxSchemaDepth)))
		}
	}
	return errs
}

func validateRelease(r cozyv1.Release) (errs field.ErrorList) {
	if len(r.Prefix) >= maxReleaseName || len(validation.IsDNS1123Label(r.Prefix+"a")) > 0 {
		errs = append(errs, field.Invalid(releasePath.Child("prefix"), r.Prefix,
			"must be at most 52 lower-case letters, digits and dashes, and not start with a dash"))
	}
	errs = append(errs, validateReleaseLabels(r.Labels)...)
	errs = append(errs, requireChart(r)...)
	switch {
	case r.Chart != nil && r.ChartRef != nil:
		errs = append(errs, field.Forbidden(releasePath.Child("chartRef"), "may not be set together with chart"))
	case r.Chart != nil:
		errs = append(errs, validateChart(r.Chart)...)
	}
	if name := r.ServiceAccountName; name != nil && *name != "" {
		if problems := validation.IsDNS1123Subdomain(*name); len(problems) > 0 {
			errs = append(errs, field.Invalid(releasePath.Child("serviceAccountName"), *name, strings.Join(problems, "; ")))
		}
	}
	return errs
}

func requireChart(r cozyv1.Release) field.ErrorList {
	if r.Chart == nil && r.ChartRef == nil {
		return field.ErrorList{field.Required(releasePath.Child("chart"), "set chart or chartRef")}
	}
	return nil
}

func validateReleaseLabels(labels map[string]string) (errs field.ErrorList) {
	path := releasePath.Child("labels")
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		errs = append(errs, metav1validation.ValidateLabels(map[string]string{key: labels[key]}, path.Key(key))...)
		if key == appsv1.GroupLabel || key == appsv1.KindLabel || key == appsv1.NameLabel {
			errs = append(errs, field.Forbidden(path.Key(key), "is set by Chandler"))
		}
	}
	return errs
}

func validateChart(chart *cozyv1.Chart) (errs field.ErrorList) {
	path := releasePath.Child("chart")
	if chart.Name == "" {
		errs = append(errs, field.Required(path.Child("name"), ""))
	}
	if chart.SourceRef.Name == "" {
		errs = append(errs, field.Required(path.Child("sourceRef", "name"), ""))
	}
	if kinds := []string{"HelmRepository", "GitRepository", "Bucket"}; !slices.Contains(kinds, chart.SourceRef.Kind) {
		errs = append(errs, field.NotSupported(path.Child("sourceRef", "kind"), chart.SourceRef.Kind, kinds))
	}
	versionErrs := append(ValidateChartVersion(chart.Version, path.Child("version")), ValidateChartVersion(chart.AllowedVersions, path.Child("allowedVersions"))...)
	if len(versionErrs) == 0 && chart.AllowedVersions != "" && !chartversion.Overlap(chart.Version, chart.AllowedVersions) {
		errs = append(errs, field.Invalid(path.Child("version"), chart.Version, "must be within allowedVersions"))
	}
	return append(errs, versionErrs...)
}

// ValidateChartVersion checks a version or range that Flux is to resolve. It may be empty.
func ValidateChartVersion(version string, path *field.Path) field.ErrorList {
	if version == "" {
		return nil
	}
	if _, err := semver.NewConstraint(version); err != nil {
		return field.ErrorList{field.Invalid(path, version, "must be a chart version such as 1.2.3, or a range such as 1.x")}
	}
	return nil
}
