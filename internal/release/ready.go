package release

import (
	"cmp"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition/chartversion"
	"github.com/chandler-io/chandler/internal/release/cause"
)

// FluxVerdict says whether Flux has applied the current spec. If it is true, the workloads may still be down.
func FluxVerdict(hr *helmv2.HelmRelease) Verdict {
	ready := currentCondition(hr, appsv1.ConditionReady)
	pending := Waiting(appsv1.ReasonPending, "The current spec waits to be applied.")
	switch {
	case ready == nil && hr.Spec.Suspend:
		return Waiting(appsv1.ReasonSuspended, "Your provider has suspended changes. The current spec is applied when they resume.")
	// helm-controller can stamp a condition with a generation that came while it worked, and it writes conditions
	// before its history. The status's own generation is written last, and is the one that it acted on.
	case ready == nil, ready.Status == metav1.ConditionTrue && (hr.Status.ObservedGeneration < hr.Generation || triedOtherVersion(hr)):
		return pending
	case ready.Status == metav1.ConditionTrue:
		return Verdict{Status: metav1.ConditionTrue, Cause: cause.Cause{Reason: ready.Reason, Message: "It is up, with its current spec."}}
	case ready.Status == metav1.ConditionFalse:
		if c := cause.OfFlux(ready.Reason, ready.Message); c.Found() {
			return Broken(c)
		}
		return pending
	}
	// While Flux tries again, the last failure of this same spec is still the truth.
	if released := currentCondition(hr, appsv1.ConditionReleased); released != nil && released.Status == metav1.ConditionFalse {
		return Broken(cause.OfFlux(released.Reason, released.Message))
	}
	return Waiting(appsv1.ReasonProgressing, "The current spec is being applied.")
}

// currentCondition returns one of Flux's conditions, if it describes the current spec.
func currentCondition(hr *helmv2.HelmRelease, kind string) *metav1.Condition {
	c := apimeta.FindStatusCondition(hr.Status.Conditions, kind)
	if c == nil || cmp.Or(c.ObservedGeneration, hr.Status.ObservedGeneration) < hr.Generation {
		return nil
	}
	return c
}

// triedOtherVersion notices that helm-controller has judged a new spec by the old chart, as it can while its cache
// of HelmCharts is behind.
func triedOtherVersion(hr *helmv2.HelmRelease) bool {
	tried := hr.Status.LastAttemptedRevision
	return fromHelmRepository(hr) && tried != "" && chartversion.IsExact(hr.Spec.Chart.Spec.Version) && !chartversion.Allows(hr.Spec.Chart.Spec.Version, tried)
}

// fromHelmRepository reports whether a release's chart version means anything. Other sources hold one version.
func fromHelmRepository(hr *helmv2.HelmRelease) bool {
	return hr.Spec.Chart != nil && hr.Spec.Chart.Spec.SourceRef.Kind == "HelmRepository"
}

// FluxWaited reports whether Flux calls a release ready only once its objects are.
func FluxWaited(hr *helmv2.HelmRelease) bool {
	return !hr.GetInstall().DisableWait && !hr.GetUpgrade().DisableWait
}

// CameUpUnderFlux reports whether Flux has seen the objects of the newest Helm revision become ready.
func CameUpUnderFlux(hr *helmv2.HelmRelease) bool {
	latest := Latest(hr)
	return latest != nil && latest == lastDeployed(hr.Status.History) && FluxWaited(hr)
}

// ReadyCondition returns the Ready condition that a release's application shows, with the HelmRelease's generation.
func ReadyCondition(hr *helmv2.HelmRelease) *metav1.Condition {
	return readinessOf(hr, ReadHealth(hr)).condition(hr)
}

func (r readiness) condition(hr *helmv2.HelmRelease) *metav1.Condition {
	return &metav1.Condition{
		Type: appsv1.ConditionReady, Status: r.Status, Reason: r.Reason, Message: r.Message,
		LastTransitionTime: r.since, ObservedGeneration: hr.Generation,
	}
}

// readiness is an application's Ready condition, with what follows from it.
type readiness struct {
	Verdict
	since metav1.Time
	phase appsv1.Phase
}

// readinessOf joins Flux's verdict and the controller's. It is true only if both are, and both describe the
// current spec and the newest Helm revision.
func readinessOf(hr *helmv2.HelmRelease, health Health) readiness {
	operations := OperationsOf(hr)
	if operations.Pause != nil && hr.DeletionTimestamp == nil {
		return operations.pauseReadiness(hr)
	}
	flux, revision := FluxVerdict(hr), RevisionID(hr)
	r := readiness{Verdict: flux, since: hr.CreationTimestamp}
	if c := apimeta.FindStatusCondition(hr.Status.Conditions, appsv1.ConditionReady); c != nil {
		r.since = c.LastTransitionTime
	}
	applied, current := flux.Status == metav1.ConditionTrue, health.Generation == hr.Generation && health.Round == operations.Round
	switch {
	case hr.DeletionTimestamp != nil:
		if flux.Reason != helmv2.UninstallFailedReason {
			r.Verdict = Broken(cause.Cause{Reason: appsv1.ReasonDeleting, Message: "It is being removed."})
		}
		r.since, r.phase = *hr.DeletionTimestamp, appsv1.PhaseDeleting
		return r
	case current && health.Status == metav1.ConditionFalse, current && applied && health.Revision == revision && health.Status != "":
		r.Verdict, r.since = health.Verdict, health.Since
	case applied && operations.Restart != nil:
		r.Verdict, r.since = operations.RestartVerdict(), operations.RoundBegan
	case applied && !health.Judged() && FluxWaited(hr) && operations.Round == 0:
		// This is all that an earlier Chandler has recorded.
		if monitors := ReadObserved(hr).WorkloadsReady; monitors != nil && monitors.Status == metav1.ConditionFalse {
			r.Verdict, r.since = Broken(cause.Cause{Reason: monitors.Reason, Message: monitors.Message}), monitors.LastTransitionTime
		}
	case applied:
		r.Verdict = Waiting(appsv1.ReasonProgressing, "The current spec is applied, and its workloads are being checked.")
	}

	settled := health.CameUp(revision) || !health.Judged()
	switch {
	case r.Status == metav1.ConditionTrue:
		r.phase = appsv1.PhaseReady
	case r.Status == metav1.ConditionFalse && settled && (applied || flux.Reason == appsv1.ReasonSuspended):
		r.phase = appsv1.PhaseDegraded
	case r.Status == metav1.ConditionFalse:
		r.phase = appsv1.PhaseFailed
	case r.Reason != appsv1.ReasonSuspended && hasBeenReady(hr, health):
		r.phase = appsv1.PhaseUpdating
	case r.Reason == appsv1.ReasonProgressing:
		r.phase = appsv1.PhaseInstalling
	default:
		r.phase = appsv1.PhasePending
	}
	return r
}

func hasBeenReady(hr *helmv2.HelmRelease, health Health) bool {
	return health.LastReady != nil || (!health.Judged() && hr.Generation > 1 && lastDeployed(hr.Status.History) != nil)
}

// runningVersion is the chart version that was last ready. Until one has been, it is the last that was applied.
func runningVersion(hr *helmv2.HelmRelease, health Health) string {
	if health.LastReady != nil && health.LastReady.ChartVersion != "" {
		return health.LastReady.ChartVersion
	}
	if deployed := lastDeployed(hr.Status.History); deployed != nil {
		return deployed.ChartVersion
	}
	if FluxVerdict(hr).Status == metav1.ConditionTrue {
		return hr.Status.LastAttemptedRevision
	}
	return ""
}
