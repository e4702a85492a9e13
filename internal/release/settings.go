package release

import (
	"cmp"
	"maps"
	"path"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

// SettingsAnnotation on a HelmRelease records what Chandler has set on it, so that it can later take
// back exactly that.
const SettingsAnnotation = "chandler.io/settings"

// applied is the content of SettingsAnnotation.
type applied struct {
	envelope
	// Created is set on a release that Chandler made. Only such a one gets the platform's defaults.
	Created    bool   `json:"created,omitempty"`
	AppVersion string `json:"appVersion,omitempty"`
	// Fixed, Labels and Fields name the values, labels and Flux options that came from the definition.
	Fixed  []values.Path `json:"fixed,omitempty"`
	Labels []string      `json:"labels,omitempty"`
	Fields []string      `json:"fields,omitempty"`
	// Definition and Generation tell which definition last changed the release.
	Definition types.UID `json:"definition,omitempty"`
	Generation int64     `json:"generation,omitempty"`
	// Edit is the generation of the release that its spec was last edited in.
	Edit int64 `json:"edit,omitempty"`
	// KeepEdit is the generation of the release that last changed what to keep, until Helm is known to have it.
	KeepEdit int64        `json:"keepEdit,omitempty"`
	Rollout  *rolloutMark `json:"rollout,omitempty"`
}

func readApplied(hr *helmv2.HelmRelease) (applied, error) {
	var a applied
	err := readAnnotation(hr, SettingsAnnotation, &a)
	return a, err
}

func (a *applied) write(hr *helmv2.HelmRelease, def *cozyv1.ApplicationDefinition) {
	if !a.newerThan(def) {
		a.Definition, a.Generation = def.UID, def.Generation
	}
	setAnnotation(hr, SettingsAnnotation, encodeAnnotation(a))
}

// newerThan reports whether a later generation of the definition has already changed the release. A process
// whose cache is behind must not take it back to an earlier chart.
func (a *applied) newerThan(def *cozyv1.ApplicationDefinition) bool {
	return a.Definition == def.UID && a.Generation > def.Generation
}

func (a *applied) pins(hr *helmv2.HelmRelease) bool {
	return a.AppVersion != "" && hr.Spec.Chart != nil
}

// claim records whether the definition sets a Flux option. It reports whether the option is to be written: either
// the definition sets it, or it did before and the option must be cleared.
func (a *applied) claim(name string, wanted bool) bool {
	had := slices.Contains(a.Fields, name)
	if wanted && !had {
		a.Fields = append(a.Fields, name)
	} else if !wanted {
		a.Fields = without(a.Fields, name)
	}
	return wanted || had
}

// ChartID names a definition's chart, as the annotation that acknowledges a switch must spell it.
func ChartID(def *cozyv1.ApplicationDefinition) string {
	return chartID(chartOf(def), "")
}

func chartID(spec helmv2.HelmReleaseSpec, namespace string) string {
	switch {
	case spec.ChartRef != nil:
		return path.Join(spec.ChartRef.Kind, cmp.Or(spec.ChartRef.Namespace, namespace), spec.ChartRef.Name)
	case spec.Chart != nil:
		source := spec.Chart.Spec.SourceRef
		return path.Join(source.Kind, cmp.Or(source.Namespace, namespace), source.Name, spec.Chart.Spec.Chart)
	}
	return ""
}

// chartOf returns a spec that holds the definition's chart and nothing else.
func chartOf(def *cozyv1.ApplicationDefinition) helmv2.HelmReleaseSpec {
	spec := helmv2.HelmReleaseSpec{ChartRef: def.Spec.Release.ChartRef.DeepCopy()}
	if chart := def.Spec.Release.Chart; chart != nil {
		spec.Chart = &helmv2.HelmChartTemplate{Spec: helmv2.HelmChartTemplateSpec{
			Chart: chart.Name, Version: cmp.Or(chart.Version, anyVersion), SourceRef: chart.SourceRef,
		}}
	}
	return spec
}

// anyVersion is Flux's default chart version.
const anyVersion = "*"

func onOtherChart(hr *helmv2.HelmRelease, def *cozyv1.ApplicationDefinition) bool {
	return chartID(hr.Spec, hr.Namespace) != chartID(chartOf(def), hr.Namespace)
}

// held reports whether following the definition would switch charts without its switch-chart annotation.
func held(hr *helmv2.HelmRelease, def *cozyv1.ApplicationDefinition) bool {
	return onOtherChart(hr, def) && def.Annotations[cozyv1.SwitchChartAnnotation] != ChartID(def)
}

// applyChart puts the release on the definition's chart, unless it is pinned.
func (a *applied) applyChart(hr *helmv2.HelmRelease, def *cozyv1.ApplicationDefinition) {
	if a.pins(hr) {
		hr.Spec.Chart.Spec.Version = pinnedVersion(hr, def, a.AppVersion)
		return
	}
	want := chartOf(def)
	if onOtherChart(hr, def) {
		hr.Spec.Chart, hr.Spec.ChartRef = want.Chart, want.ChartRef
	}
	if want.Chart != nil && a.claim("chartVersion", a.Created || def.Spec.Release.Chart.Version != "") {
		hr.Spec.Chart.Spec.Version = want.Chart.Spec.Version
	}
}

// applyOptions sets the labels and Flux options that the definition asks for, and clears those that
// it no longer does. Whatever someone else set stays.
func (a *applied) applyOptions(hr *helmv2.HelmRelease, settings *definition.Settings) {
	want, spec := settings.Definition.Spec.Release, &hr.Spec
	for _, key := range a.Labels {
		delete(hr.Labels, key)
	}
	maps.Copy(hr.Labels, want.Labels)
	a.Labels = slices.Sorted(maps.Keys(want.Labels))

	if a.Created && want.ValuesFrom == nil {
		want.ValuesFrom = settings.Platform.ValuesFrom
	}
	if a.claim("valuesFrom", len(want.ValuesFrom) > 0) {
		spec.ValuesFrom = want.ValuesFrom
	}
	if a.Created {
		want.ServiceAccountName = cmp.Or(want.ServiceAccountName, settings.Platform.ServiceAccount, ptr.To(cozyv1.InstallerServiceAccount))
	}
	// An account is never cleared for want of a setting: none at all is Flux's own, with the most rights.
	if want.ServiceAccountName != nil {
		spec.ServiceAccountName = *want.ServiceAccountName
	}
	if a.claim("healthCheckExprs", len(want.HealthCheckExprs) > 0) {
		spec.HealthCheckExprs = want.HealthCheckExprs
	}
	if a.claim("waitStrategy", want.WaitStrategy != "") {
		spec.WaitStrategy = nil
		if want.WaitStrategy != "" {
			spec.WaitStrategy = &helmv2.WaitStrategy{Name: helmv2.WaitStrategyName(want.WaitStrategy)}
		}
	}
	if a.claim("installTimeout", settings.InstallTimeout != nil) {
		ensure(&spec.Install).Timeout = settings.InstallTimeout
	}
	if a.claim("upgradeTimeout", settings.UpgradeTimeout != nil) {
		ensure(&spec.Upgrade).Timeout = settings.UpgradeTimeout
	}
	a.applyWaiting(hr, settings)
}

// applyWaiting keeps Flux from waiting where it need not, since each wait holds one of its few workers.
func (a *applied) applyWaiting(hr *helmv2.HelmRelease, settings *definition.Settings) {
	spec, fluxWaits := &hr.Spec, settings.FluxWaits
	// Hooks and kinds can depend on values, so what is known of this release comes before what is known of its kind.
	if health := ReadHealth(hr); health.FluxWaits != "" || health.LastReady != nil {
		fluxWaits = settings.AsksFluxToWait || health.FluxWaits != ""
	}
	// The default has a claim of its own, or an earlier Chandler would take it for its own and clear it.
	chandlerWaits := a.Created && !fluxWaits
	asked, byDefault := a.claim("disableWait", settings.DisableWait), a.claim("chandlerWaits", chandlerWaits)
	if asked || byDefault {
		disable := settings.DisableWait || chandlerWaits
		ensure(&spec.Install).DisableWait, ensure(&spec.Upgrade).DisableWait = disable, disable
	}
	if a.claim("disableUninstallWait", settings.DisableUninstallWait) {
		ensure(&spec.Uninstall).DisableWait = settings.DisableUninstallWait
	}
}

// applyFixed replaces the values that were fixed by those that are now, and returns the tree.
func (a *applied) applyFixed(tree values.Tree, settings *definition.Settings) values.Tree {
	for _, path := range a.Fixed {
		values.Remove(tree, path)
	}
	a.Fixed = settings.FixedPaths
	return withFixed(tree, a.Fixed, settings.Fixed)
}

// withFixed copies the values at paths from source into tree, and returns the tree.
func withFixed(tree values.Tree, paths []values.Path, source values.Tree) values.Tree {
	for _, path := range paths {
		if value, ok := values.Get(source, path); ok {
			if tree == nil {
				tree = values.Tree{}
			}
			values.Set(tree, path, value)
		}
	}
	return tree
}

func ensure[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}
