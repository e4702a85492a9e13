package workloads

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/release"
)

// planned returns the release db, which was ordered at time 0 and has been on a plan since some time.
func planned(name string, since int64, operations ...release.Operations) *helmv2.HelmRelease {
	hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{
		Namespace: "ns", Name: "db", UID: "release", CreationTimestamp: *at(0), Labels: map[string]string{appsv1.KindLabel: "Site"},
	}}
	release.Plan{Name: name, Since: *at(since)}.Store(hr)
	for _, o := range operations {
		o.Store(hr)
	}
	return hr
}

func pausedAt(second int64, stopped bool) release.Operations {
	return release.Operations{Paused: new(true), Pause: &release.Pause{Installed: true, Stopped: stopped}, Round: 1, RoundBegan: *at(second)}
}

func (s *story) seePlan(second int64, hr *helmv2.HelmRelease) {
	s.clock = second
	s.setSource(reducePlan(hr), true)
}

// seeMonitor gives a release a new monitor of the label app=db.
func (s *story) seeMonitor(second int64, release string) {
	s.clock = second
	s.setMonitor(&monitor{
		key: types.NamespacedName{Namespace: "ns", Name: release}, created: origin + second, release: release,
		spec: cozyv1.WorkloadMonitorSpec{Kind: "site", Type: "web", Selector: map[string]string{"app": "db"}},
	})
}

// restarted returns the story of a controller that finds this one's Workloads, and has yet to start.
func (s *story) restarted() *story {
	next := newStory(s.t)
	for e := range s.entries {
		next.setStored(e.key(), s.plan(e, s.now()).object)
	}
	return next
}

// segments lists those that have lasted, up to a time.
func (s *story) segments(until int64) string {
	var all []string
	for e := range s.entries {
		records := slices.Clone(e.closed)
		if e.open != nil {
			records = append(records, usage.Record(*e.open, 0, origin+until))
		}
		for _, r := range records {
			name := r.Type
			if r.Covered {
				name = "covered " + name
			}
			all = append(all, fmt.Sprintf("%s %d-%d", name, r.Start-origin, r.End-origin))
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func TestPlansAndWhatTheyCover(t *testing.T) {
	running := func(s *story) {
		s.seePlan(0, planned("S", 0))
		s.seeMonitor(0, "db")
		s.see(0, scheduled(0))
	}
	// afterOutage has the controller down from second 10 to 80, and find a release as it is then.
	afterOutage := func(hr *helmv2.HelmRelease) func(*story) {
		return func(s *story) {
			running(s)
			next := s.restarted()
			next.seeMonitor(0, "db")
			next.see(80, scheduled(0))
			next.seePlan(80, hr)
			next.start(10)
			*s = *next
		}
	}
	ofTheRelease := func(p *corev1.Pod) { p.Labels[instanceLabel] = "db" }
	for name, c := range map[string]struct {
		happens func(*story)
		want    string
	}{
		"no pods": {func(s *story) { s.seePlan(2, planned("S", 0)) }, "S 0-100"},
		"a change that is seen late": {func(s *story) {
			running(s)
			s.seePlan(43, planned("L", 40))
		}, "L 40-100, S 0-40, covered web 0-100"},
		"a plan that is seen after its pod": {func(s *story) {
			s.seeMonitor(0, "db")
			s.see(1, scheduled(1))
			s.seePlan(3, planned("S", 0))
		}, "S 0-100, covered web 1-100"},
		"a plan that is left": {func(s *story) {
			running(s)
			s.seePlan(43, planned("", 40))
		}, "S 0-40, covered web 0-40, web 40-100"},
		"an unknown plan covers nothing": {func(s *story) {
			s.seePlan(0, planned(cozyv1.UnknownPlan, 0))
			s.seeMonitor(0, "db")
			s.see(0, scheduled(0))
		}, "unknown 0-100, web 0-100"},
		"a pause, with a pod for the volume that stays": {func(s *story) {
			running(s)
			s.seePlan(20, planned("S", 0, pausedAt(20, false)))
			s.seePlan(30, planned("S", 0, pausedAt(20, true)))
			s.seePlan(62, planned("S", 0, release.Operations{Round: 2, RoundBegan: *at(60)}))
		}, "S 0-30, S 60-100, covered web 0-30, covered web 60-100, web 30-60"},
		"a restart": {func(s *story) {
			running(s)
			s.seePlan(50, planned("S", 0, release.Operations{Round: 1, RoundBegan: *at(50)}))
		}, "S 0-100, covered web 0-100"},
		"what is left behind": {func(s *story) {
			running(s)
			s.clock = 40
			s.removeMonitor(types.NamespacedName{Namespace: "ns", Name: "db"})
			s.clock = 50
			s.sourceGone(reducePlan(planned("S", 0)))
		}, "S 0-50, covered pod 40-50, covered web 0-40, pod 50-100"},
		"a monitor that comes too late to be backdated": {func(s *story) {
			s.seePlan(0, planned("S", 0))
			s.see(0, scheduled(0, ofTheRelease))
			s.Seal(origin + 20)
			s.seeMonitor(30, "db")
		}, "S 0-100, covered pod 0-30, covered web 30-100"},
		"another application's pod, labelled as if it were the plan's": {func(s *story) {
			s.seePlan(0, planned("S", 0))
			s.seeMonitor(0, "db")
			s.seeMonitor(1, "other")
			s.see(2, scheduled(2, ofTheRelease))
		}, "S 0-100, web 2-100"},
		"a monitor that Helm makes last, with no plan": {func(s *story) {
			s.see(1, scheduled(1))
			s.seeMonitor(3, "db")
		}, "web 1-100"},
		"that, once some of the time is final": {func(s *story) {
			s.see(1, scheduled(1))
			s.Seal(origin + 2)
			s.seeMonitor(9, "db")
		}, "pod 1-9, web 9-100"},
		"an outage":                  {afterOutage(planned("S", 0)), "S 0-100, covered web 0-100"},
		"a change in an outage":      {afterOutage(planned("L", 40)), "L 40-100, S 0-40, covered web 0-100"},
		"a plan left in an outage":   {afterOutage(planned("", 40)), "S 0-40, covered web 0-40, web 40-100"},
		"a pause found after one":    {afterOutage(planned("S", 0, pausedAt(40, true))), "S 0-40, covered web 0-40, web 40-100"},
		"final time stays as it was": {afterOutage(planned("L", 5)), "L 10-100, S 0-10, covered web 0-100"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.start(0)
			c.happens(s)
			if got := s.segments(100); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
