package rollout

import (
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

// memo is what the last pass found. A verdict is reused while the release and the settings are unchanged.
type memo struct {
	settings string
	verdicts map[types.UID]verdict
}

// verdict is what a pass found about one resourceVersion of a release.
type verdict struct {
	resourceVersion string
	state           release.State
	// outdated is set if the release needs a write, and pruned if no write can give it all its settings.
	outdated, pruned bool
	// unanchored is set if Flux could upgrade it ahead of its turn, and movesChart if its turn brings another version.
	unanchored, movesChart bool
	// sound is set if the rollout must wait for it.
	sound bool
	// outcome is how its last change has gone, and cause the reason of its Ready condition if that has failed.
	outcome release.Outcome
	cause   string
	// fluxWaits says why Flux must wait for its chart, if it must. judged is set if that is known.
	fluxWaits string
	judged    bool

	// written is set if a pass has changed the release, and the cache has yet to show that.
	written bool
	// failure is why the last write failed, and retry when to make the next.
	failure error
	retry   time.Time
}

// member is a release in one pass.
type member struct {
	// hr is the cache's, and read-only.
	hr *helmv2.HelmRelease
	verdict
	canary bool
	// resting is set while it is too soon to write the release again.
	resting bool
}

// name is the application's, with its namespace.
func (m *member) name() string { return m.hr.Namespace + "/" + m.hr.Labels[appsv1.NameLabel] }

// awaitsAnchor tells whether the write that anchors a release has met a conflict, and is soon made again.
// One that was refused holds nothing up, since it may be refused for ever.
func (m *member) awaitsAnchor() bool { return m.unanchored && !m.written && m.failure == nil }

// recall returns the verdict on a release, from the last pass if that still holds.
func (r *reconciler) recall(last *memo, sameSettings bool, hr *helmv2.HelmRelease, settings *definition.Settings, now time.Time) verdict {
	v := last.verdicts[hr.UID]
	switch {
	case v.resourceVersion != hr.ResourceVersion:
		return r.judge(hr, settings, now)
	case v.written && now.Before(v.retry):
		return v // the cached copy would hide that it takes up a place
	case !sameSettings || v.written:
		return r.judge(hr, settings, now)
	case v.outcome == release.Upgrading:
		v.outcome, v.cause = release.OutcomeOf(hr, now) // time alone can settle it
	}
	return v
}

func (r *reconciler) judge(hr *helmv2.HelmRelease, settings *definition.Settings, now time.Time) verdict {
	p, err := planFor(hr, settings, r.flux.Schema)
	health := release.ReadHealth(hr)
	v := verdict{
		resourceVersion: hr.ResourceVersion, state: p.state, pruned: p.pruned,
		outdated:  p.next != nil || err != nil || p.state == release.Unconverted,
		fluxWaits: health.FluxWaits, judged: health.LastReady != nil,
	}
	v.outcome, v.cause = release.OutcomeOf(hr, now)
	if v.outdated {
		v.sound, v.unanchored = release.Sound(hr), release.Anchor(hr, settings) != nil
		v.movesChart = p.state == release.Unconverted || release.AwaitsChart(hr, settings)
	}
	return v
}
