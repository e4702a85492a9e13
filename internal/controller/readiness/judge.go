package readiness

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/release/cause"
)

// judge works out a release's health, without its times.
func (p *pass) judge(ctx context.Context) (release.Health, error) {
	if p.operations.Pause != nil {
		return p.judgePause(), nil
	}
	if err := p.loadInventory(ctx); err != nil {
		return release.Health{}, err
	}
	flux, revision := release.FluxVerdict(p.hr), p.inventory.revision
	next := release.Health{
		UID: p.hr.UID, Generation: p.hr.Generation, Round: p.operations.Round, Verdict: flux, LastReady: p.previous.LastReady,
		WorkloadsReady: workloadsReady(p.monitors, len(p.settings.Definition.Spec.Workloads)),
		RunsHooks:      len(p.inventory.hooks) > 0,
	}
	if !p.previous.Judged() && release.CameUpUnderFlux(p.hr) {
		next.LastReady = &release.Milestone{Revision: revision, ChartVersion: release.Latest(p.hr).ChartVersion}
	}

	var err error
	var workloads release.Verdict
	switch settled := next.CameUp(revision); {
	case flux.Status == metav1.ConditionTrue:
		workloads, err = p.judgeWorkloads(ctx, flux, next.WorkloadsReady, settled)
		next.Revision, next.Verdict, next.FailedJob = revision, workloads, p.inventory.failedJob
	case settled && flux.Reason == appsv1.ReasonSuspended:
		workloads, err = p.judgeWorkloads(ctx, flux, next.WorkloadsReady, settled)
		next.Verdict = workloads
	case settled && (flux.Reason == appsv1.ReasonPending || flux.Reason == appsv1.ReasonChartUnavailable):
		// Helm has not begun, so the workloads are as they were, and a rollout needs to know how they are.
		workloads, err = p.judgeWorkloads(ctx, release.Verdict{Status: metav1.ConditionTrue}, next.WorkloadsReady, settled)
		p.missing = nil // Flux restores nothing while it has other work
	default:
		next.Verdict, err = p.judgeHelm(ctx, flux)
		if p.previous.FaultOf(revision) != "" {
			next.Fault = p.previous.Fault
		}
	}
	if workloads.Status == metav1.ConditionFalse {
		next.Fault = &release.Fault{Revision: revision, Reason: workloads.Reason}
	}
	if p.operations.Restart != nil && flux.Status == metav1.ConditionTrue && next.Status != metav1.ConditionFalse {
		next.Verdict = p.operations.RestartVerdict() // all is well between the turns of two controllers, too
	}
	if p.settings.MakesTenants && next.Status == metav1.ConditionTrue {
		next.Verdict = release.TenantVerdict(p.hr, next)
	}
	if next.Status == metav1.ConditionTrue {
		next.LastReady = &release.Milestone{
			Generation: p.hr.Generation, Revision: revision, ChartVersion: p.hr.Status.LastAttemptedRevision, Round: next.Round,
		}
	}
	// The chart's needs are known from any pass that has surveyed it.
	if next.FluxWaits = p.inventory.fluxWaits(); next.FluxWaits == "" && next.Revision == "" {
		next.FluxWaits = p.previous.FluxWaits
	}
	return next, err
}

// judgePause keeps what is known of a release while it is paused. Its objects are not looked at, nor mended.
func (p *pass) judgePause() release.Health {
	p.trouble = nil
	return release.Health{
		UID: p.hr.UID, Generation: p.hr.Generation, Round: p.operations.Round, Verdict: p.operations.PauseVerdict(p.hr),
		LastReady: p.previous.LastReady, FluxWaits: p.previous.FluxWaits, RunsHooks: p.previous.RunsHooks,
	}
}

// judgeWorkloads judges a release that Flux is done with. It returns sound if nothing is wrong.
func (p *pass) judgeWorkloads(ctx context.Context, sound release.Verdict, monitors *metav1.Condition, settled bool) (release.Verdict, error) {
	e := evidence{monitors: monitors, settled: settled}
	var err error
	e.lags, err = p.survey(ctx, &p.inventory, false)
	// Watches can be behind in either direction. Until the release has settled that could make it ready too early, and
	// at the first judgement, broken for a moment.
	if err == nil && ((!settled && e.clean()) || (!p.previous.Judged() && !e.clean())) {
		e.lags, err = p.survey(ctx, &p.inventory, true)
	}
	if err != nil {
		return sound, err
	}
	if e.clean() {
		p.trouble = nil
		return sound, nil
	}
	p.noteMissing(e.lags)
	seen := symptoms{text: fmt.Sprint(e.lags, statusOf(monitors)), wait: grace}
	if e.serving() {
		seen.wait = servingGrace
	}
	seen.old = p.previous.FaultOf(p.inventory.revision) != "" || (settled && !p.previous.Judged())
	e.found, err = p.causeOfTrouble(seen, func() (cause.Cause, error) {
		return p.investigate(ctx, e.lags, nil, shortOfPods(p.monitors), settled)
	})
	e.age, e.overdue = p.trouble.age(p.now), p.overdue()
	return e.verdict(sound), err
}

// overdue reports whether the newest Helm revision, and the last resume or restart, have had all the time that Flux would have given it.
func (p *pass) overdue() bool {
	latest, limit := release.Latest(p.hr), p.hr.GetUpgrade().GetTimeout(p.hr.GetTimeout())
	if p.previous.LastReady == nil {
		limit = p.hr.GetInstall().GetTimeout(p.hr.GetTimeout())
	}
	return latest != nil && min(p.now.Sub(latest.LastDeployed.Time), p.now.Sub(p.operations.RoundBegan.Time)) > limit.Duration
}

// judgeHelm judges a release that Flux is working on, or has failed at. Helm names no cause for a hook or a wait that
// does not end, so its objects are searched for one.
func (p *pass) judgeHelm(ctx context.Context, flux release.Verdict) (release.Verdict, error) {
	running := flux.Reason == appsv1.ReasonProgressing
	if !running && flux.Status != metav1.ConditionFalse {
		return flux, nil
	}
	seen := symptoms{text: flux.Reason + p.inventory.revision, wait: grace, ofHelm: true}
	seen.old = p.previous.Generation == p.hr.Generation && p.previous.Status == metav1.ConditionFalse
	found, err := p.causeOfTrouble(seen, func() (cause.Cause, error) {
		if err := p.replaceUnusedVolumes(ctx); err != nil {
			return cause.Cause{}, err
		}
		return p.investigateHelm(ctx, flux)
	})
	if found.Found() {
		return release.Broken(found), err
	}
	return flux, err
}
