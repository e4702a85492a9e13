package workloads

import (
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// secondsByKind adds up the closed segments.
func (s *story) secondsByKind() map[string]int64 {
	seconds := map[string]int64{}
	for e := range s.entries {
		for _, r := range e.closed {
			seconds[r.Kind] += r.End - r.Start
		}
	}
	return seconds
}

// heldSources makes one source of each kind that the monitor "db" selects, deleted or not.
var heldSources = map[string]func(deleting bool) *source{
	"pod": func(deleting bool) *source {
		if deleting {
			return reducePod(scheduled(0, deleted(900, 800)))
		}
		return reducePod(scheduled(0))
	},
	"claim": func(deleting bool) *source {
		return reduceClaim(&corev1.PersistentVolumeClaim{ObjectMeta: dbObject(deleting), Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound}})
	},
	"load balancer": func(deleting bool) *source {
		service := &corev1.Service{ObjectMeta: dbObject(deleting), Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: "192.0.2.1"}}
		return reduceService(service)
	},
}

func dbObject(deleting bool) metav1.ObjectMeta {
	object := metav1.ObjectMeta{Namespace: "ns", Name: "db", UID: "db", CreationTimestamp: *at(0), Labels: map[string]string{"app": "db"}}
	if deleting {
		object.DeletionTimestamp = at(100)
	}
	return object
}

func TestWhatGoesWithItsMonitorIsBilledInItsRoleToTheEnd(t *testing.T) {
	const unmonitored = cozyv1.KindUnmonitored
	for kind, source := range heldSources {
		monitorGoes := func(s *story) { s.removeMonitor(types.NamespacedName{Namespace: "ns", Name: "db"}) }
		isDeleted := func(s *story) { s.setSource(source(true), true) }
		goes := func(s *story) { s.sourceGone(source(false)) }
		turnsFinal := func(s *story) { s.Seal(s.now()) }
		// The steps come two seconds apart, from second 100.
		for name, c := range map[string]struct {
			steps []func(*story)
			want  map[string]int64
		}{
			"deleted first":            {[]func(*story){isDeleted, monitorGoes, turnsFinal, goes}, map[string]int64{"db": 106}},
			"deleted second":           {[]func(*story){monitorGoes, isDeleted, turnsFinal, isDeleted, goes}, map[string]int64{"db": 108}},
			"gone at once":             {[]func(*story){monitorGoes, goes}, map[string]int64{"db": 102}},
			"left over, then deleted":  {[]func(*story){monitorGoes, turnsFinal, isDeleted, goes}, map[string]int64{"db": 100, unmonitored: 6}},
			"left over, and then gone": {[]func(*story){monitorGoes, turnsFinal, goes}, map[string]int64{"db": 100, unmonitored: 4}},
		} {
			s := newStory(t)
			s.start(0)
			s.seeMonitorOf("db")
			s.setSource(source(false), true)
			for i, step := range c.steps {
				s.clock = 100 + 2*int64(i)
				step(s)
			}
			if got := s.secondsByKind(); !maps.Equal(got, c.want) {
				t.Errorf("a %s, %s: billed %v seconds, want %v", kind, name, got, c.want)
			}
		}
	}
}

func TestADeletedClaimKeepsItsRoleAcrossARestart(t *testing.T) {
	claim := heldSources["claim"]
	s := newStory(t)
	s.start(0)
	s.seeMonitorOf("db")
	s.setSource(claim(true), true)
	s.removeMonitor(types.NamespacedName{Namespace: "ns", Name: "db"})

	next, key := newStory(t), claim(true).key()
	next.setStored(key, s.plan(s.lookup(key), s.now()).object)
	next.clock = 50
	next.setSource(claim(true), false)
	next.start(10)
	next.clock = 60
	next.sourceGone(claim(true))
	if got := next.secondsByKind(); !maps.Equal(got, map[string]int64{"db": 60}) {
		t.Errorf("billed %v seconds, want 60 as db", got)
	}
}

func TestAPlanCoversItsDeletedPodsToTheirEnd(t *testing.T) {
	for name, c := range map[string]struct {
		source, steps, want string
	}{
		"a pod deleted first":          {"pod", "delete monitor plan", "S 0-14, covered web 0-20"},
		"a pod deleted before the end": {"pod", "monitor delete plan", "S 0-14, covered web 0-10, covered web 10-20"},
		"a pod deleted last":           {"pod", "monitor plan delete", "S 0-12, covered pod 10-12, covered web 0-10, covered web 12-20"},
		"a pod with a monitor left":    {"pod", "plan delete", "S 0-10, covered web 0-10, covered web 10-20"},
		"a pod that was left behind":   {"pod", "plan final delete", "S 0-10, covered web 0-10, web 10-20"},
		"a claim deleted first":        {"claim", "delete monitor plan", "S 0-14, covered web 0-14, web 14-20"},
		"a claim deleted last":         {"claim", "monitor plan delete", "S 0-12, covered pvc 10-12, covered web 0-10, web 12-20"},
	} {
		s, source := newStory(t), heldSources[c.source]
		s.start(0)
		s.seePlan(0, planned("S", 0))
		s.seeMonitor(0, "db")
		s.setSource(source(false), true)
		steps := map[string]func(){
			"delete":  func() { s.setSource(source(true), true) },
			"monitor": func() { s.removeMonitor(types.NamespacedName{Namespace: "ns", Name: "db"}) },
			"plan":    func() { s.sourceGone(reducePlan(planned("S", 0))) },
			"final":   func() { s.Seal(s.now()) },
		}
		for i, step := range strings.Fields(c.steps) {
			s.clock = 10 + 2*int64(i)
			steps[step]()
		}
		if got := s.segments(20); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}
