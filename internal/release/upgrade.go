package release

import (
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/chartversion"
)

const (
	// soak is how long an upgraded release must stay ready before it counts. A container with no probe is ready
	// for a moment even if it crashes at once.
	soak = 5 * time.Second
	// probation is how long after a rollout's write a failure still counts against the rollout.
	probation = 15 * time.Minute
)

// rolloutMark records on a release that a rollout has changed it and answers for the outcome. It is written together
// with the change, so a controller that restarts knows what is under way.
type rolloutMark struct {
	// Generation is the one that the change makes, and Revision the RevisionID before it.
	Generation int64       `json:"generation"`
	Revision   string      `json:"revision,omitempty"`
	At         metav1.Time `json:"at"`
}

// noteEdit records that the next generation of a release is its tenant's doing. That ends a rollout's answering for
// it, but only once it has been ready again: an edit of a release that an upgrade has broken must not lift the halt.
func (a *applied) noteEdit(hr *helmv2.HelmRelease) {
	a.Edit = hr.Generation + 1
	if a.Rollout == nil {
		return
	}
	if last := ReadHealth(hr).LastReady; last != nil && last.Generation >= a.Rollout.Generation && ReadyCondition(hr).Status == metav1.ConditionTrue {
		a.Rollout = nil
	}
}

// Outcome is what has become of a rollout's last change of a release.
type Outcome int

const (
	// Settled means that the release was ready again, or that no rollout waits for it.
	Settled Outcome = iota
	// Upgrading releases are yet to be ready again.
	Upgrading
	// Failed releases were sound before the change, and are broken now.
	Failed
)

// OutcomeOf tells how a rollout's last change of a release has gone. For a failure it also gives the reason.
func OutcomeOf(hr *helmv2.HelmRelease, now time.Time) (Outcome, string) {
	a, _ := readApplied(hr)
	mark := a.Rollout
	if mark == nil || hr.Generation < mark.Generation || SuspendedByPlatform(hr) {
		return Settled, ""
	}
	if pause := OperationsOf(hr).Pause; pause != nil {
		if pause.Failure != nil && pause.Failure.Generation == mark.Generation {
			return Failed, pause.Failure.Reason
		}
		return Settled, ""
	}
	health := ReadHealth(hr)
	ready := readinessOf(hr, health)
	cameBack := health.LastReady != nil && health.LastReady.Generation >= mark.Generation
	onProbation := RevisionID(hr) != mark.Revision && ready.since.Sub(mark.At.Time) < probation
	switch {
	case cameBack && !onProbation:
		return Settled, ""
	case ready.Status == metav1.ConditionFalse:
		return Failed, ready.Reason
	case ready.Status == metav1.ConditionTrue && now.Sub(ready.since.Time) > soak:
		return Settled, ""
	}
	return Upgrading, ""
}

// Sound reports whether a release has something to lose by an upgrade, so that a rollout must wait for it.
// One that is broken, suspended or has never been ready could hold the rollout up for ever.
func Sound(hr *helmv2.HelmRelease) bool {
	health := ReadHealth(hr)
	ready := readinessOf(hr, health)
	a, _ := readApplied(hr)
	switch {
	case hr.Spec.Suspend, OperationsOf(hr).Pause != nil, health.FaultOf(RevisionID(hr)) != "":
		return false
	case health.LastReady != nil && health.LastReady.Generation < a.Edit && a.Edit <= hr.Generation:
		return false // its tenant's last edit has yet to prove itself
	case ready.Status == metav1.ConditionFalse && (ready.Reason != appsv1.ReasonChartUnavailable || a.pins(hr)):
		return false // an outage of the source, though, breaks no workload
	}
	return health.LastReady != nil || (!health.Judged() && lastDeployed(hr.Status.History) != nil)
}

// LacksObject reports whether one of a release's objects was gone when its workloads were last judged.
func LacksObject(hr *helmv2.HelmRelease) bool {
	return ReadHealth(hr).FaultOf(RevisionID(hr)) == appsv1.ReasonObjectMissing
}

// Mark records on next, a changed copy of hr, whether the rollout waits for the release's next generation.
func Mark(hr, next *helmv2.HelmRelease, wait bool, now time.Time) error {
	a, err := readApplied(next)
	if err != nil {
		return err
	}
	revision := RevisionID(hr)
	// This change may make no Helm revision, and must not end the trial of one that did.
	if outcome, _ := OutcomeOf(hr, now); a.Rollout != nil && (outcome != Settled || now.Sub(a.Rollout.At.Time) < probation) {
		revision = a.Rollout.Revision
	}
	a.Rollout = nil
	if wait {
		a.Rollout = &rolloutMark{Generation: hr.Generation + 1, Revision: revision, At: metav1.NewTime(now)}
	}
	setAnnotation(next, SettingsAnnotation, encodeAnnotation(&a))
	return nil
}

// HasMark reports whether a rollout answers, or has answered, for a change of a release.
func HasMark(hr *helmv2.HelmRelease) bool {
	a, _ := readApplied(hr)
	return a.Rollout != nil
}

// Marked reports whether a rollout already waits for a release's next generation.
func Marked(hr *helmv2.HelmRelease) bool {
	a, _ := readApplied(hr)
	return a.Rollout != nil && a.Rollout.Generation == hr.Generation+1
}

// Anchor returns a copy of a release that names the chart version that it is on, if it follows a range and its
// definition now names one version. Otherwise it returns nil. Without this, Flux would upgrade every such release
// as soon as the source had a new version, ahead of the rollout. A range in appVersion counts too, while the
// rollout has yet to narrow or widen it.
func Anchor(hr *helmv2.HelmRelease, settings *definition.Settings) *helmv2.HelmRelease {
	def, version := settings.Definition, hr.Status.LastAttemptedRevision
	if !fromHelmRepository(hr) || chartversion.IsExact(hr.Spec.Chart.Spec.Version) || !chartversion.IsExact(version) ||
		onOtherChart(hr, def) || !chartversion.IsExact(def.Spec.Release.Chart.Version) {
		return nil
	}
	if a, err := readApplied(hr); err != nil || a.newerThan(def) || (a.pins(hr) && !AwaitsChart(hr, settings)) {
		return nil
	}
	next := hr.DeepCopy()
	next.Spec.Chart.Spec.Version = version
	return next
}

// AwaitsChart reports whether a rollout has yet to move a release to its definition's chart version.
func AwaitsChart(hr *helmv2.HelmRelease, settings *definition.Settings) bool {
	_, next, _ := Follow(hr, settings)
	return next != nil && hr.Spec.Chart != nil && next.Spec.Chart != nil && next.Spec.Chart.Spec.Version != hr.Spec.Chart.Spec.Version
}
