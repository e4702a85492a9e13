package release

import (
	"reflect"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release/cause"
	"github.com/chandler-io/chandler/internal/values"
)

// Pause is the state of a pause. The server begins it, and the controller does the rest.
//
// Most kinds pause without Helm: the release is suspended, and its controllers are scaled to zero where they stand.
// An upgrade would render the chart again, which can drop claims and make new passwords, and would run hooks that
// need the very pods that are stopped. Only a kind with operations.pause gets an upgrade.
type Pause struct {
	// ByChart is set if the chart pauses itself, through values.
	ByChart bool `json:"byChart,omitempty"`
	// Suspends is set if the release is suspended for this pause, and not by the platform.
	Suspends bool `json:"suspends,omitempty"`
	// Installed is set if Helm had installed the chart before the pause.
	Installed bool `json:"installed,omitempty"`
	// Failure is set if a rollout had broken the release, which a pause must not hide.
	Failure *PausedFailure `json:"failure,omitempty"`
	// RevisionBefore is the last Helm revision without the values of a pause by the chart. Leftover names something
	// of it that only the pause keeps, and that an uninstall would therefore miss.
	RevisionBefore int    `json:"revisionBefore,omitempty"`
	Leftover       string `json:"leftover,omitempty"`
	// Stopped is set once no pod runs. Until then, Remaining may name some that do.
	Stopped   bool   `json:"stopped,omitempty"`
	Remaining string `json:"remaining,omitempty"`
}

// PausedFailure names a rollout's change by the generation that it made, and says why that failed.
type PausedFailure struct {
	Generation int64  `json:"generation"`
	Reason     string `json:"reason"`
}

// retainClaims keeps a StatefulSet that the chart scales to zero from deleting its claims.
var retainClaims = helmv2.PostRenderer{Kustomize: &helmv2.Kustomize{Patches: []kustomize.Patch{{
	Target: &kustomize.Selector{Group: "apps", Kind: "StatefulSet"},
	Patch:  `{"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"name":"any"},"spec":{"persistentVolumeClaimRetentionPolicy":{"whenScaled":"Retain"}}}`,
}}}}

// setPaused stores the field "paused".
func (o *Operations) setPaused(hr *helmv2.HelmRelease, kind *definition.Kind, paused *bool, now metav1.Time) error {
	was, wasByUser := o.IsPaused(), o.PausedByUser()
	o.Paused = paused
	if why := kind.Definition.Spec.Operations.CannotPause; why != "" && o.PausedByUser() && !wasByUser {
		return field.Forbidden(field.NewPath("paused"), "this kind cannot be paused: "+why)
	}
	if o.IsPaused() == was {
		return nil
	}
	byChart, err := LeftToChart(hr, kind, kind.PausesByChart)
	if err != nil && o.Pause == nil {
		return field.Forbidden(field.NewPath("paused"), err.Error())
	}
	o.turnPause(hr, byChart, now)
	if o.IsPaused() && o.Pause.ByChart && hr.UID == "" {
		return o.GivePauseValues(hr, &kind.Settings) // a new release has nothing that the controller must shield first
	}
	return nil
}

// SetSuspended returns a copy of hr that records whether its tenant is suspended. Kind is nil if it has no definition.
func SetSuspended(hr *helmv2.HelmRelease, kind *definition.Kind, suspended bool) (*helmv2.HelmRelease, error) {
	o, err := ReadOperations(hr)
	if err != nil {
		return nil, err
	}
	next, was := hr.DeepCopy(), o.IsPaused()
	o.Suspended = suspended
	if o.IsPaused() != was {
		byChart := false
		if kind != nil {
			byChart, _ = LeftToChart(hr, kind, kind.PausesByChart) // a faulty definition must not hold up a suspension
		}
		o.turnPause(next, byChart, metav1.Now())
	}
	o.Store(next)
	return next, nil
}

// turnPause follows a change of IsPaused. A pause that has yet to be undone goes on in the way that it began.
func (o *Operations) turnPause(hr *helmv2.HelmRelease, byChart bool, now metav1.Time) {
	o.beginRound(now)
	o.Restart = nil // the pods that come back are all new
	if o.Pause == nil {
		o.Pause = &Pause{ByChart: byChart, Installed: Latest(hr) != nil}
		if outcome, reason := OutcomeOf(hr, now.Time); outcome == Failed {
			a, _ := readApplied(hr)
			o.Pause.Failure = &PausedFailure{Generation: a.Rollout.Generation, Reason: reason}
		}
	}
	o.Pause.Stopped, o.Pause.Remaining = false, ""
	if o.IsPaused() && !o.Pause.ByChart && !hr.Spec.Suspend {
		hr.Spec.Suspend, o.Pause.Suspends = true, true
	}
}

// HasPauseValues reports whether the chart has been told to pause.
func (o Operations) HasPauseValues() bool {
	return slices.ContainsFunc(o.Overrides, func(override Override) bool { return override.For == forPause })
}

// GivePauseValues changes hr, and o, so that the chart pauses.
func (o *Operations) GivePauseValues(hr *helmv2.HelmRelease, settings *definition.Settings) error {
	// A pause that follows an unfinished resume may find a revision that is still paused.
	if latest := Latest(hr); latest != nil && o.Pause.RevisionBefore == 0 {
		o.Pause.RevisionBefore = latest.Version
	}
	hr.Spec.PostRenderers = append(otherPostRenderers(hr), retainClaims)
	return o.replaceOverrides(hr, o.withPauseValues(settings))
}

func (o Operations) withPauseValues(settings *definition.Settings) []Override {
	overrides := o.stamps()
	values.Walk(settings.PauseValues(), func(path values.Path, value any) {
		overrides = append(overrides, Override{For: forPause, Path: path, Value: encodeValue(value)})
	})
	return overrides
}

// TakePauseValues undoes GivePauseValues.
func (o *Operations) TakePauseValues(hr *helmv2.HelmRelease) error {
	hr.Spec.PostRenderers = otherPostRenderers(hr)
	return o.replaceOverrides(hr, o.stamps())
}

// EndPause changes hr, and o, once the controller has undone all else.
func (o *Operations) EndPause(hr *helmv2.HelmRelease) {
	if o.Pause.Suspends {
		hr.Spec.Suspend = false
	}
	o.Pause = nil
}

func (o Operations) stamps() []Override {
	return slices.DeleteFunc(slices.Clone(o.Overrides), func(override Override) bool { return override.For == forPause })
}

func otherPostRenderers(hr *helmv2.HelmRelease) []helmv2.PostRenderer {
	return slices.DeleteFunc(slices.Clone(hr.Spec.PostRenderers), func(r helmv2.PostRenderer) bool { return reflect.DeepEqual(r, retainClaims) })
}

// SuspendedByPlatform reports whether a release is suspended for another reason than a pause.
func SuspendedByPlatform(hr *helmv2.HelmRelease) bool {
	if !hr.Spec.Suspend {
		return false
	}
	pause := OperationsOf(hr).Pause
	return pause == nil || !pause.Suspends
}

// RestoredWhilePaused reports whether a paused release has lost Flux's status, as a restore of the platform leaves it.
// Flux fills that in only once it is no longer suspended, and without it would uninstall nothing.
func RestoredWhilePaused(hr *helmv2.HelmRelease) bool {
	pause := OperationsOf(hr).Pause
	return pause != nil && pause.Installed && hr.Spec.Suspend && Latest(hr) == nil
}

// PauseVerdict is the Ready condition for as long as o.Pause is set.
func (o Operations) PauseVerdict(hr *helmv2.HelmRelease) Verdict {
	paused := func(message string) Verdict {
		return Broken(cause.Cause{Reason: appsv1.ReasonPaused, Message: message})
	}
	flux := FluxVerdict(hr)
	switch {
	case o.Pause.ByChart && flux.Status == metav1.ConditionFalse:
		return flux
	case !o.IsPaused():
		return Waiting(appsv1.ReasonProgressing, o.withTrouble("It is being resumed."))
	case o.Suspended && o.Pause.Stopped:
		return paused("Its tenant is suspended, so it is paused, with its volumes, passwords and addresses. Ask your provider to lift the suspension.")
	case o.Suspended:
		return paused(o.withTrouble("Its tenant is suspended, so it is being paused."))
	case o.Pause.Stopped && o.Pause.ByChart:
		return paused("It is paused, with its volumes, passwords and addresses. Resume it to use it.")
	case o.Pause.Stopped:
		return paused("It is paused, with its volumes, passwords and addresses. Resume it to use it, and for edits to take effect.")
	case o.Pause.Remaining != "" && o.Trouble == "":
		return paused("It is being paused, and still has " + o.Pause.Remaining + ". If that lasts, ask your provider: running pods are billed.")
	}
	return paused(o.withTrouble("It is being paused."))
}

// pauseReadiness is readinessOf for as long as o.Pause is set.
func (o Operations) pauseReadiness(hr *helmv2.HelmRelease) readiness {
	r := readiness{Verdict: o.PauseVerdict(hr), since: o.RoundBegan, phase: appsv1.PhaseUpdating}
	switch {
	case r.Reason == appsv1.ReasonPaused && o.Pause.Stopped:
		r.phase = appsv1.PhasePaused
	case r.Reason != appsv1.ReasonPaused && r.Status == metav1.ConditionFalse:
		r.phase = appsv1.PhaseFailed
	}
	return r
}
