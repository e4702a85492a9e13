package flux

import (
	"context"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/chandler-io/chandler/internal/kube/helmclient"
)

// historyLength is how many Helm revisions Flux keeps in the status of a release that retries.
const historyLength = 5

// step is an install or an upgrade.
type step struct {
	action            helmv2.ReleaseAction
	succeeded, failed string
	run               func(*helm, context.Context, inputs) error
}

var (
	installStep = step{helmv2.ReleaseActionInstall, helmv2.InstallSucceededReason, helmv2.InstallFailedReason, (*helm).install}
	upgradeStep = step{helmv2.ReleaseActionUpgrade, helmv2.UpgradeSucceededReason, helmv2.UpgradeFailedReason, (*helm).upgrade}
)

// release compares Helm's records with the inputs, and installs or upgrades where they differ.
func (a *attempt) release(ctx context.Context, in inputs) (reconcile.Result, error) {
	a.noteInputs(in)
	h, err := newHelm(a.config, a.hr, wantedTarget(a.hr))
	if err != nil {
		return reconcile.Result{}, err
	}
	last, err := h.last()
	if err == nil && last != nil && last.Info.Status.IsPending() {
		err = helmclient.Unlock(h.config, last)
	}
	if err != nil {
		mark(a.hr, meta.ReconcilingCondition, metav1.ConditionTrue, meta.ProgressingReason, "Fulfilling prerequisites")
		mark(a.hr, meta.ReadyCondition, metav1.ConditionFalse, "StateError", "Could not determine release state: "+err.Error())
		return reconcile.Result{}, err
	}
	forced := meta.ShouldHandleForceRequest(a.hr)
	switch {
	case last == nil:
		a.hr.Status.ClearHistory()
		return a.act(ctx, h, installStep, in, 0)
	case !forced && a.inSync(last, in):
		if err := h.createMissing(last); err != nil {
			mark(a.hr, meta.ReadyCondition, metav1.ConditionFalse, "ReconcileError", err.Error())
			return reconcile.Result{}, err
		}
		return a.confirm(), nil
	case !forced && a.outOfRetries():
		return a.giveUp(), nil
	}
	return a.act(ctx, h, upgradeStep, in, last.Version)
}

// noteInputs records what is being attempted. Anything new gets a fresh count of failures.
func (a *attempt) noteInputs(in inputs) {
	status, version, digest := &a.hr.Status, in.chart.Metadata.Version, valuesDigest(in.values)
	if helmv2.ShouldHandleResetRequest(a.hr) || status.LastAttemptedGeneration != a.hr.Generation ||
		status.LastAttemptedRevision != version || status.LastAttemptedConfigDigest != digest {
		status.ClearFailures()
	}
	status.LastAttemptedGeneration, status.LastAttemptedRevision, status.LastAttemptedConfigDigest = a.hr.Generation, version, digest
	status.StorageNamespace = a.hr.GetStorageNamespace()
}

func (a *attempt) inSync(last *releasev1.Release, in inputs) bool {
	known := a.hr.Status.History.Latest()
	return known != nil && known.Version == last.Version && last.Info.Status == releasecommon.StatusDeployed &&
		last.Chart.Name() == in.chart.Name() && last.Chart.Metadata.Version == in.chart.Metadata.Version &&
		known.ConfigDigest == valuesDigest(in.values) && a.hr.Status.ObservedPostRenderersDigest == postRenderersDigest(a.hr)
}

func (a *attempt) outOfRetries() bool {
	remediation := a.hr.GetActiveRemediation()
	return a.hr.GetActiveRetry(false) == nil && remediation != nil && remediation.RetriesExhausted(a.hr)
}

// act runs a step that starts from the given Helm revision, and reports its outcome.
func (a *attempt) act(ctx context.Context, h *helm, s step, in inputs, revision int) (reconcile.Result, error) {
	running := fmt.Sprintf("Running '%s' action with timeout of %s", s.action, a.hr.GetTimeout().Duration)
	unmark(a.hr, meta.StalledCondition)
	mark(a.hr, meta.ReconcilingCondition, metav1.ConditionTrue, meta.ProgressingReason, running)
	mark(a.hr, meta.ReadyCondition, metav1.ConditionUnknown, meta.ProgressingReason, running)
	if err := a.save(ctx); err != nil {
		return reconcile.Result{}, err
	}
	started := time.Now()
	failure := s.run(h, ctx, in)
	log.FromContext(ctx).Info("ran "+string(s.action), "took", time.Since(started), "failure", failure)
	a.hr.Status.LastAttemptedReleaseAction = s.action
	a.hr.Status.LastAttemptedReleaseActionDuration = &metav1.Duration{Duration: time.Since(started)}
	last, err := h.last()
	if err != nil {
		return reconcile.Result{}, err
	}
	stored := last != nil && last.Version > revision
	if stored {
		a.record(last, s.action)
	}
	if failure == nil && stored {
		a.hr.Status.ClearFailures()
		a.hr.Status.ObservedPostRenderersDigest = postRenderersDigest(a.hr)
		return a.settle(s), nil
	}
	a.hr.Status.Failures++
	a.conclude(metav1.ConditionFalse, s.failed, fmt.Sprintf("Helm %s failed for release %s/%s with chart %s@%s: %v",
		s.action, a.hr.GetReleaseNamespace(), h.name, in.chart.Name(), in.chart.Metadata.Version, failure))
	return a.afterFailure(stored, failure)
}

// afterFailure decides when to try again. A failure that left no Helm revision behind uses up no retry.
func (a *attempt) afterFailure(stored bool, failure error) (reconcile.Result, error) {
	if stored {
		a.hr.GetActiveRemediation().IncrementFailureCount(a.hr)
	}
	if retry := a.hr.GetActiveRetry(false); retry != nil {
		mark(a.hr, meta.ReconcilingCondition, metav1.ConditionTrue, meta.ProgressingWithRetryReason, "retrying after "+retry.GetRetryInterval().String())
		a.hr.Status.ObservedGeneration = a.hr.Generation
		return reconcile.Result{RequeueAfter: retry.GetRetryInterval()}, nil
	}
	if a.outOfRetries() {
		return a.giveUp(), nil
	}
	return reconcile.Result{}, failure
}

func (a *attempt) record(release *releasev1.Release, action helmv2.ReleaseAction) {
	history := &a.hr.Status.History
	if release.Info.Status == releasecommon.StatusDeployed {
		for _, earlier := range *history {
			if earlier.Status == releasecommon.StatusDeployed.String() {
				earlier.Status = releasecommon.StatusSuperseded.String()
			}
		}
	}
	*history = slices.Insert((*history)[:min(len(*history), historyLength-1)], 0, &helmv2.Snapshot{
		Digest:        digestOf([]byte(release.Manifest)),
		Name:          release.Name,
		Namespace:     release.Namespace,
		Version:       release.Version,
		Status:        release.Info.Status.String(),
		Action:        action,
		ChartName:     release.Chart.Name(),
		ChartVersion:  release.Chart.Metadata.Version,
		AppVersion:    release.Chart.AppVersion(),
		ConfigDigest:  a.hr.Status.LastAttemptedConfigDigest,
		FirstDeployed: metav1.NewTime(release.Info.FirstDeployed),
		LastDeployed:  metav1.NewTime(release.Info.LastDeployed),
	})
}

// settle reports that the latest Helm revision, which the given step made, is the one asked for.
func (a *attempt) settle(s step) reconcile.Result {
	latest := a.hr.Status.History.Latest()
	a.conclude(metav1.ConditionTrue, s.succeeded,
		fmt.Sprintf("Helm %s succeeded for release %s with chart %s", s.action, latest.FullReleaseName(), latest.VersionedChartName()))
	return a.rest()
}

// confirm is settle for a release that needed no action. Released keeps the generation that made the Helm revision.
func (a *attempt) confirm() reconcile.Result {
	released := apimeta.FindStatusCondition(a.hr.Status.Conditions, helmv2.ReleasedCondition)
	if released == nil || released.Status != metav1.ConditionTrue {
		return a.settle(upgradeStep)
	}
	mark(a.hr, meta.ReadyCondition, metav1.ConditionTrue, released.Reason, released.Message)
	return a.rest()
}

func (a *attempt) rest() reconcile.Result {
	unmark(a.hr, meta.ReconcilingCondition, meta.StalledCondition)
	a.hr.Status.ObservedGeneration = a.hr.Generation
	return reconcile.Result{RequeueAfter: a.hr.GetRequeueAfter()}
}

// conclude reports the outcome of an action, in conditions and in an Event.
func (a *attempt) conclude(status metav1.ConditionStatus, reason, message string) {
	eventType := corev1.EventTypeWarning
	if status == metav1.ConditionTrue {
		eventType = corev1.EventTypeNormal
	}
	a.events.Event(a.hr, eventType, reason, message)
	mark(a.hr, helmv2.ReleasedCondition, status, reason, message)
	mark(a.hr, meta.ReadyCondition, status, reason, message)
}

func (a *attempt) giveUp() reconcile.Result {
	return a.stall("RetriesExceeded", fmt.Sprintf("Failed to %s after %d attempt(s)",
		a.hr.Status.LastAttemptedReleaseAction, a.hr.GetActiveRemediation().GetFailureCount(a.hr)))
}

// stall reports that nothing more happens until the HelmRelease changes.
func (a *attempt) stall(reason, message string) reconcile.Result {
	unmark(a.hr, meta.ReconcilingCondition)
	mark(a.hr, meta.StalledCondition, metav1.ConditionTrue, reason, message)
	a.hr.Status.ObservedGeneration = a.hr.Generation
	return reconcile.Result{}
}
