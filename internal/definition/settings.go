package definition

import (
	"slices"
	"strconv"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/values"
)

var (
	applicationPath = field.NewPath("spec", "application")
	releasePath     = field.NewPath("spec", "release")
	annotationsPath = field.NewPath("metadata", "annotations")
)

// Platform holds what is the same for every definition. Its zero value gives the defaults.
type Platform struct {
	// Group is the API group of application kinds.
	Group string
	// ValuesFrom applies to new releases of a definition that sets none.
	ValuesFrom []helmv2.ValuesReference
	// ServiceAccount applies to new releases of a definition that sets none. Nil means chandler-installer.
	ServiceAccount *string
}

// APIGroup returns the group of application kinds.
func (p Platform) APIGroup() string {
	if p.Group == "" {
		return appsv1.DefaultGroup
	}
	return p.Group
}

// Settings is what a definition asks of its releases. Unlike a Kind, it is cheap to make.
type Settings struct {
	Definition *cozyv1.ApplicationDefinition
	Platform   Platform
	// StorageVersion is the version whose spec is the chart's values.
	StorageVersion string
	// UnrecordedVersion is the version of the values in a release that records none: the oldest in use.
	UnrecordedVersion string
	// Fixed holds the values that the platform fixes, and FixedPaths their leaves and the paths of stamps.
	Fixed      values.Tree
	FixedPaths []values.Path

	InstallTimeout, UpgradeTimeout *metav1.Duration
	// DisableWait means that nobody waits for the chart's objects, and FluxWaits that Flux does. With neither, Chandler does.
	DisableWait, FluxWaits bool
	// AsksFluxToWait is FluxWaits by the definition's own choice, and not for what the controller has found in the chart.
	AsksFluxToWait       bool
	DisableUninstallWait bool
	// KeepWhileUsed refuses the deletion of an application that another one uses.
	KeepWhileUsed bool
	// MakesTenants is set for a kind whose applications are tenants.
	MakesTenants bool
	// Halted is set while the rollout of this generation has stopped on failures.
	Halted bool
}

// Resolve reads a definition's release settings. The result is usable in part even when there are errors.
func Resolve(def *cozyv1.ApplicationDefinition, platform Platform) (*Settings, field.ErrorList) {
	s := &Settings{Definition: def, Platform: platform}
	for _, v := range Versions(def) {
		if v.Storage {
			s.StorageVersion = v.Name
		}
	}
	s.UnrecordedVersion = s.StorageVersion
	if i := slices.IndexFunc(def.Status.StoredVersions, func(v string) bool { return HasVersion(def, v) }); i >= 0 {
		s.UnrecordedVersion = def.Status.StoredVersions[i]
	}
	fixed, errs := parseFixed(def)
	s.Fixed, s.FixedPaths = fixed, values.Leaves(fixed)
	s.hideStamps()
	errs = append(s.readAnnotations(), errs...)
	if want := def.Spec.Release; want.WaitStrategy != "" || len(want.HealthCheckExprs) > 0 {
		s.AsksFluxToWait = !s.DisableWait
	}
	s.FluxWaits = s.AsksFluxToWait || (def.Status.FluxWaits != "" && !s.DisableWait)
	if c := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionRolledOut); c != nil {
		s.Halted = c.Reason == cozyv1.RolloutReasonHalted && c.ObservedGeneration == def.Generation
	}
	return s, errs
}

func parseFixed(def *cozyv1.ApplicationDefinition) (values.Tree, field.ErrorList) {
	fixed, err := values.Parse(def.Spec.Release.Values)
	if err != nil {
		return nil, field.ErrorList{field.Invalid(releasePath.Child("values"), field.OmitValueType{}, "must be an object")}
	}
	return fixed, nil
}

func (s *Settings) readAnnotations() (errs field.ErrorList) {
	annotations := s.Definition.Annotations
	duration := func(key string, fallback *metav1.Duration) *metav1.Duration {
		text, ok := annotations[key]
		if !ok {
			return fallback
		}
		d, err := time.ParseDuration(text)
		if err != nil || d < time.Millisecond {
			errs = append(errs, field.Invalid(annotationsPath.Key(key), text, "must be a positive duration, such as 15m"))
			return nil
		}
		return &metav1.Duration{Duration: d}
	}
	s.InstallTimeout = duration(cozyv1.InstallTimeoutAnnotation, nil)
	s.UpgradeTimeout = duration(cozyv1.UpgradeTimeoutAnnotation, s.InstallTimeout)
	boolean := func(key string) (isTrue, isFalse bool) {
		text, ok := annotations[key]
		value, err := strconv.ParseBool(text)
		if ok && err != nil {
			errs = append(errs, field.Invalid(annotationsPath.Key(key), text, "must be true or false"))
		}
		return value, err == nil && !value
	}
	s.DisableWait, s.AsksFluxToWait = boolean(cozyv1.DisableWaitAnnotation)
	_, s.DisableUninstallWait = boolean(cozyv1.UninstallWaitAnnotation)
	s.KeepWhileUsed, _ = boolean(cozyv1.KeepWhileUsedAnnotation)
	s.MakesTenants, _ = boolean(cozyv1.TenantsAnnotation)
	return errs
}

// MakesTenants reports whether a definition has been accepted as one whose applications are tenants.
func MakesTenants(def *cozyv1.ApplicationDefinition) bool {
	if def.Status.Accepted == nil {
		return false
	}
	makes, _ := strconv.ParseBool(def.Status.Accepted.Annotations[cozyv1.TenantsAnnotation])
	return makes
}

// ReleaseAnnotations returns those of a definition's annotations that affect its releases.
func ReleaseAnnotations(def *cozyv1.ApplicationDefinition) map[string]string {
	var kept map[string]string
	for _, key := range []string{
		cozyv1.InstallTimeoutAnnotation, cozyv1.UpgradeTimeoutAnnotation, cozyv1.DisableWaitAnnotation, cozyv1.UninstallWaitAnnotation,
		cozyv1.KeepWhileUsedAnnotation, cozyv1.TenantsAnnotation, cozyv1.SwitchChartAnnotation,
	} {
		if value, ok := def.Annotations[key]; ok {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[key] = value
		}
	}
	return kept
}
