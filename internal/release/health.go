package release

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/chandler-io/chandler/internal/release/cause"
)

// HealthAnnotation on a HelmRelease holds a Health.
const HealthAnnotation = "chandler.io/health"

// Verdict is the content of a Ready condition.
type Verdict struct {
	Status metav1.ConditionStatus `json:"status"`
	cause.Cause
}

// Broken returns the verdict that an application is not ready, for a cause.
func Broken(c cause.Cause) Verdict { return Verdict{Status: metav1.ConditionFalse, Cause: c} }

// Waiting returns the verdict that it is too early to tell.
func Waiting(reason, message string) Verdict {
	return Verdict{Status: metav1.ConditionUnknown, Cause: cause.Cause{Reason: reason, Message: message}}
}

// Health is the controller's judgement of a release, from Flux's report and from the release's objects.
// It names what it describes, so that it stops counting at the very write that outdates it.
type Health struct {
	// UID and Generation are the HelmRelease's. Revision is a RevisionID, and is empty unless Flux had finished.
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	Revision   string    `json:"revision,omitempty"`
	// Round is that of the release's Operations.
	Round int64 `json:"round,omitempty"`

	Verdict
	// Since is when the verdict's status last changed.
	Since metav1.Time `json:"since"`
	// LastReady is the newest state in which the release has been ready.
	LastReady *Milestone `json:"lastReady,omitempty"`
	// Fault is what was wrong with the workloads when they were last judged, if anything was. It outlasts a verdict
	// that speaks only of Flux, such as that a change waits to be applied.
	Fault *Fault `json:"fault,omitempty"`

	WorkloadsReady *metav1.Condition `json:"workloadsReady,omitempty"`
	SuspendedAt    *metav1.Time      `json:"suspendedAt,omitempty"`
	// FluxWaits says why Flux must wait for this chart's objects, if it must.
	FluxWaits string `json:"fluxWaits,omitempty"`
	// RunsHooks is set if the chart has a Job or a pod as a hook, for which Helm waits whatever the release says.
	RunsHooks bool `json:"runsHooks,omitempty"`
	// FailedJob names a Job of the revision that has failed, since Kubernetes may clean it up.
	FailedJob string `json:"failedJob,omitempty"`
}

// Milestone is a state of a release.
type Milestone struct {
	Generation   int64  `json:"generation"`
	Revision     string `json:"revision,omitempty"`
	ChartVersion string `json:"chartVersion,omitempty"`
	Round        int64  `json:"round,omitempty"`
}

// Fault is the reason for which the workloads of a Helm revision are broken.
type Fault struct {
	Revision string `json:"revision"`
	Reason   string `json:"reason"`
}

type storedHealth struct {
	envelope
	Health
}

// ReadHealth decodes HealthAnnotation. One that cannot be read, or that was copied from another HelmRelease by
// a restore, counts as empty, since the controller can always write it again.
func ReadHealth(hr metav1.Object) Health {
	var stored storedHealth
	if readAnnotation(hr, HealthAnnotation, &stored) != nil || stored.UID != hr.GetUID() {
		return Health{}
	}
	return stored.Health
}

// Judged reports whether the controller has ever judged the release.
func (h Health) Judged() bool { return h.Status != "" }

// CameUp reports whether the release has been ready on a Helm revision, in the round that h describes.
func (h Health) CameUp(revision string) bool {
	return h.LastReady != nil && h.LastReady.Revision == revision && h.LastReady.Round == h.Round
}

// FaultOf returns the reason for which the workloads of a Helm revision were last found broken, if they were.
func (h Health) FaultOf(revision string) string {
	if h.Fault == nil || h.Fault.Revision != revision {
		return ""
	}
	return h.Fault.Reason
}

// Encode returns the value for HealthAnnotation.
func (h Health) Encode() string { return encodeAnnotation(&storedHealth{Health: h}) }
