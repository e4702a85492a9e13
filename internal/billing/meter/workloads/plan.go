package workloads

import (
	"cmp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/release"
)

// An application's plan is a source like any other, made from the metadata of its HelmRelease. While its segment is
// open it covers the application's other sources: their segments are marked, and reports price them at zero.
// The plan and the cover begin and end in the same second, so no second is paid for twice or not at all.

// instanceLabel is where charts put the name of their release, by Helm's convention.
const instanceLabel = "app.kubernetes.io/instance"

// planFacts is what only the source of a plan has.
type planFacts struct {
	kind, name string
	// rests is set while the application is paused. round is when it was last paused, resumed or restarted.
	rests bool
	round int64
}

func plannedReleases() *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind + "List"},
	}
}

func reducePlan(hr client.Object) *source {
	plan, err := release.ReadPlan(hr)
	if err != nil {
		plan.Name = cozyv1.UnknownPlan
	}
	facts := &planFacts{
		kind: strings.ToLower(hr.GetLabels()[appsv1.KindLabel]), name: plan.Name,
		rests: release.Rests(hr), round: release.OperationsOf(hr).RoundBegan.Unix(),
	}
	billed := plan.Name != "" && !plan.Lapsed && !facts.rests
	return &source{
		kind: plans, namespace: hr.GetNamespace(), name: hr.GetName(), uid: hr.GetUID(), release: hr.GetName(), plan: facts,
		resources: usage.Plan(),
		since:     max(plan.Since.Unix(), hr.GetCreationTimestamp().Unix()),
		ready:     billed, finished: !billed, terminating: hr.GetDeletionTimestamp() != nil,
	}
}

// planChangedAt returns when a plan came to be as its source now shows it. Only the end of a paused application's
// pods leaves no time on the release.
func (e *entry) planChangedAt(live bool, now int64) int64 {
	switch s := e.source; {
	case s.plan.rests && live:
		return now
	case s.plan.rests || e.open == nil:
		return max(s.since, s.plan.round)
	default:
		return s.since
	}
}

// covers tells whether an entry is a plan that pays for its application's other sources now.
func (e *entry) covers() bool {
	return e != nil && e.open != nil && e.open.Source == plans.name && e.open.Type != cozyv1.UnknownPlan
}

func (ns *namespace) planOf(release string) *entry {
	if release == "" {
		return nil
	}
	return ns.entries[workloadName(plans, release)]
}

// covered tells whether a plan pays for an entry's source. One that another release has installed or monitors too
// is not covered, or a label would move any pod under a plan.
func (e *entry) covered() bool {
	if e.source.kind == plans || !e.ns.planOf(e.role.release).covers() {
		return false
	}
	foreign := func(release string) bool { return release != "" && release != e.role.release }
	return !foreign(e.source.release) && !slices.ContainsFunc(e.monitors, func(m *monitor) bool { return foreign(m.release) })
}

// unmonitoredRelease returns whose a source is that no monitor selects. Helm makes monitors last and deletes them
// first, and an application on a plan must not pay for the time between.
func (e *entry) unmonitoredRelease() string {
	planned := e.source.labels[instanceLabel]
	if e.open != nil && e.open.Covered && e.open.UID == string(e.source.uid) {
		planned = e.open.Application
	}
	if !e.ns.planOf(planned).covers() {
		planned = ""
	}
	return cmp.Or(e.source.release, planned)
}

// coverChangedAt returns the time of a change that covers an entry's source, or ends its cover. That is the time of the
// plan's own change if usage is not yet final there, as after an outage.
func (t *Tracker) coverChangedAt(e *entry, at int64) int64 {
	if plan := e.ns.planOf(cmp.Or(e.role.release, e.open.Application)); plan != nil && plan.changedAt >= t.floor {
		return min(at, plan.changedAt)
	}
	return at
}

// followPlan updates the sources beside a plan that has begun or ceased to cover.
func (t *Tracker) followPlan(plan *entry) {
	for _, e := range plan.ns.entries {
		if e.source != nil && e.source.kind != plans {
			t.evaluate(e, plan.changedAt)
		}
	}
}
