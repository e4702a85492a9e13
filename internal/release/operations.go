package release

import (
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/chartversion"
	"github.com/chandler-io/chandler/internal/values"
)

// OperationsAnnotation on a HelmRelease holds Operations. It is apart from SettingsAnnotation, where an earlier
// version of Chandler would drop what it does not know.
const OperationsAnnotation = "chandler.io/operations"

// BeforePauseAnnotation on an application's object records what its fields were before a pause. It is written together with them.
const BeforePauseAnnotation = "chandler.io/before-pause"

// Operations is what has been asked of an application beside its spec, and how far that has got.
type Operations struct {
	// Paused and Protected are as the user wrote them, so that false reads back as false. ProtectedLabel is what protects.
	Paused    *bool `json:"paused,omitempty"`
	Protected *bool `json:"protected,omitempty"`
	// Suspended is set while the application's tenant is suspended. It pauses the application, whatever Paused says.
	Suspended bool `json:"suspended,omitempty"`

	// Pause is set from the request for a pause until all of it has been undone.
	Pause *Pause `json:"pause,omitempty"`
	// Restart is set while the release's own controllers replace their pods.
	Restart *Restart `json:"restart,omitempty"`
	// Trouble is why the controller's last step with either has failed.
	Trouble string `json:"trouble,omitempty"`
	// Overrides are the stamps, and the values of a pause, that lie over the application's own.
	Overrides []Override `json:"overrides,omitempty"`

	// Round counts the pauses, resumes and restarts. They stop pods without a new Helm revision, so a judgement of
	// readiness names its round too. RoundBegan is the time of the last.
	Round      int64       `json:"round,omitempty"`
	RoundBegan metav1.Time `json:"roundBegan,omitzero"`
}

type storedOperations struct {
	envelope
	Operations
}

// ReadOperations decodes OperationsAnnotation.
func ReadOperations(hr metav1.Object) (Operations, error) {
	var stored storedOperations
	if err := readAnnotation(hr, OperationsAnnotation, &stored); err != nil {
		return Operations{}, err
	}
	o := stored.Operations
	if slices.ContainsFunc(o.Overrides, func(override Override) bool { return len(override.Path) == 0 }) || (o.IsPaused() && o.Pause == nil) {
		return Operations{}, fmt.Errorf("annotation %s of HelmRelease %s is incomplete", OperationsAnnotation, hr.GetName())
	}
	return o, nil
}

// OperationsOf is ReadOperations for a reader, to whom a damaged annotation counts as empty. Writable refuses it.
func OperationsOf(hr metav1.Object) Operations {
	o, _ := ReadOperations(hr)
	return o
}

// Store writes the annotation. A release of which nothing has been asked gets none.
func (o Operations) Store(hr *helmv2.HelmRelease) {
	if o.Paused == nil && o.Protected == nil && o.Round == 0 && len(o.Overrides) == 0 {
		delete(hr.Annotations, OperationsAnnotation)
		return
	}
	setAnnotation(hr, OperationsAnnotation, encodeAnnotation(&storedOperations{Operations: o}))
}

// Switches returns the fields "paused" and "protected" of a release's application.
func Switches(hr metav1.Object) (paused, protected *bool) {
	o := OperationsOf(hr)
	return o.Paused, o.shownProtected(hr)
}

// IsPaused reports whether the application is to be paused, for its user or for a suspension of its tenant.
func (o Operations) IsPaused() bool { return o.PausedByUser() || o.Suspended }

// PausedByUser reports whether the field "paused" is true.
func (o Operations) PausedByUser() bool { return o.Paused != nil && *o.Paused }

func (o *Operations) beginRound(now metav1.Time) {
	o.Round, o.RoundBegan, o.Trouble = o.Round+1, now, ""
}

// withTrouble completes a message about a request that is under way.
func (o Operations) withTrouble(message string) string {
	if o.Trouble == "" {
		return message
	}
	return message + " That is held up: " + o.Trouble + ". If it lasts, ask your provider."
}

// LeftToChart reports whether a release's chart carries out an operation. Applies is the kind's method for that operation.
func LeftToChart(hr *helmv2.HelmRelease, kind *definition.Kind, applies func(values.Tree) (bool, error)) (bool, error) {
	if !RunsDefinedChart(hr, &kind.Settings) {
		return false, nil
	}
	spec, err := Values(hr)
	if err != nil {
		return false, err
	}
	byChart, err := applies(spec)
	if err != nil {
		return false, fmt.Errorf("definition %q has a fault that your provider must mend: %w", kind.Definition.Name, err)
	}
	return byChart, nil
}

// RunsDefinedChart reports whether a release is on the chart that its definition's operations were written for.
// A pinned release, or one that a rollout has yet to reach, may have a chart that would ignore their values.
func RunsDefinedChart(hr *helmv2.HelmRelease, settings *definition.Settings) bool {
	def := settings.Definition
	if onOtherChart(hr, def) || StoredVersion(hr, settings) != settings.StorageVersion {
		return false
	}
	if !fromHelmRepository(hr) {
		return true
	}
	wanted, has := def.Spec.Release.Chart.Version, hr.Spec.Chart.Spec.Version
	// Of a range that a user has pinned, only the version that Flux chose tells.
	return has == wanted || chartversion.Allows(wanted, has) ||
		(!chartversion.IsExact(has) && chartversion.Allows(wanted, hr.Status.LastAttemptedRevision))
}
