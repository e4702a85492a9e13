package release

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/chartversion"
)

// allowedVersions returns the definition's bound on appVersion. It says nothing of another chart's versions.
func allowedVersions(hr *helmv2.HelmRelease, def *cozyv1.ApplicationDefinition) string {
	if def.Spec.Release.Chart == nil || onOtherChart(hr, def) {
		return ""
	}
	return def.Spec.Release.Chart.AllowedVersions
}

// checkPin refuses an appVersion that is no version or range, and a new one that the definition does not allow.
func checkPin(hr *helmv2.HelmRelease, def *cozyv1.ApplicationDefinition, appVersion string) field.ErrorList {
	path := field.NewPath("appVersion")
	if errs := definition.ValidateChartVersion(appVersion, path); len(errs) > 0 {
		return errs
	}
	a, _ := readApplied(hr)
	allowed := allowedVersions(hr, def)
	if appVersion == "" || appVersion == a.AppVersion || allowed == "" || chartversion.Overlap(appVersion, allowed) {
		return nil
	}
	return field.ErrorList{field.Invalid(path, appVersion, fmt.Sprintf(
		"is the version of the chart, not of the program that it runs, and must be within %q; leave it out to follow the current one", allowed))}
}

// pinnedVersion returns what Flux is to resolve for an appVersion: a range is narrowed to the allowed versions.
// A pin that was accepted before the definition ruled it out stays as it is.
func pinnedVersion(hr *helmv2.HelmRelease, def *cozyv1.ApplicationDefinition, appVersion string) string {
	allowed := allowedVersions(hr, def)
	if chartversion.IsExact(appVersion) || !chartversion.Overlap(appVersion, allowed) {
		return appVersion
	}
	return chartversion.Intersect(appVersion, allowed)
}
