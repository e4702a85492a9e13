package workloads

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

var dataKey = types.NamespacedName{Namespace: "ns", Name: "pvc-data-db-0"}

func (s *story) seeClaim(labels map[string]string) {
	s.setSource(reduceClaim(&corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "data-db-0", UID: "claim", CreationTimestamp: *at(0), Labels: labels},
		Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	}), true)
}

func (s *story) seeMonitorOf(app string) {
	s.setMonitor(reduceMonitor(&cozyv1.WorkloadMonitor{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: app, UID: types.UID(app), CreationTimestamp: *at(0)},
		Spec:       cozyv1.WorkloadMonitorSpec{Kind: app, Selector: map[string]string{"app": app}},
	}))
}

func mountingData(pod *corev1.Pod) {
	pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-db-0"}}}}
}

func (s *story) wantClaimOf(kind string) {
	s.t.Helper()
	if got := s.lookup(dataKey).open.Kind; got != kind {
		s.t.Errorf("the claim is billed as %s, want %s", got, kind)
	}
}

// Each feed has its own watch, so events of different resources come in any order.
func TestAClaimTakesTheMonitorOfItsUserInAnyOrder(t *testing.T) {
	for name, user := range map[string]func(*story){
		"a pod": func(s *story) { s.see(0, scheduled(0, mountingData)) },
		"a StatefulSet": func(s *story) {
			s.setStatefulSet(statefulSet{key: types.NamespacedName{Namespace: "ns", Name: "db"}, stems: []string{"data-db"}, podLabels: map[string]string{"app": "db"}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			events := []func(*story){user, func(s *story) { s.seeClaim(nil) }, func(s *story) { s.seeMonitorOf("db") }, func(s *story) { s.start(0) }}
			inEachOrder(events, nil, func(order []func(*story)) {
				s := newStory(t)
				for _, event := range order {
					event(s)
				}
				s.wantClaimOf("db")
			})
		})
	}
}

func inEachOrder[T any](rest, chosen []T, try func([]T)) {
	if len(rest) == 0 {
		try(chosen)
	}
	for i := range rest {
		inEachOrder(slices.Delete(slices.Clone(rest), i, i+1), append(slices.Clone(chosen), rest[i]), try)
	}
}

func TestAClaimKeepsItsMonitorWhileItHasNoPod(t *testing.T) {
	s := newStory(t)
	s.start(0)
	s.seeMonitorOf("db")
	s.seeClaim(nil)
	s.wantClaimOf(cozyv1.KindUnmonitored)
	s.see(0, scheduled(0, mountingData))
	s.seeGo(10, scheduled(0, mountingData))
	s.wantClaimOf("db")

	next := newStory(t)
	next.setStored(dataKey, s.plan(s.lookup(dataKey), s.now()).object)
	next.seeMonitorOf("db")
	next.seeClaim(nil)
	next.start(0)
	next.wantClaimOf("db")

	next.seeMonitorOf("disk")
	next.see(20, scheduled(20, mountingData))
	next.seeClaim(map[string]string{"app": "disk"})
	next.wantClaimOf("disk")
	next.seeClaim(nil)
	next.removeMonitor(types.NamespacedName{Namespace: "ns", Name: "db"})
	next.wantClaimOf(cozyv1.KindUnmonitored)
}
