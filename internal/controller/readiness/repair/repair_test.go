package repair

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/chandler-io/chandler/internal/controller/grant"
)

func TestStuckPods(t *testing.T) {
	// Each word is a pod: its revision, then + if it is ready, ! if it is broken, or x if it is terminating.
	for _, c := range []struct {
		pods      string
		partition int32
		// bare is set for a strategy with a type and no parameters.
		bare bool
		want string
	}{
		{pods: "old! old+ old!", want: "2 0"},
		{pods: "old! new+", want: "0"},
		{pods: "old! old+ new!"},
		{pods: "old! new"},
		{pods: "old! oldx"},
		{pods: "old old+"},
		{pods: "old! old!", partition: 1, want: "1"},
		{pods: "old! old+ old!", bare: true, want: "2"},
		{pods: "old! new+", bare: true, want: "0"},
	} {
		set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{UID: "set"}, Status: appsv1.StatefulSetStatus{UpdateRevision: "new"}}
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: "RollingUpdate", RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &c.partition}}
		if set.Status.CurrentReplicas = int32(strings.Count(c.pods, "old")); c.bare {
			set.Spec.UpdateStrategy.RollingUpdate = nil
		}
		var pods []corev1.Pod
		for i, word := range strings.Fields(c.pods) {
			pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Name: fmt.Sprint(i), OwnerReferences: []metav1.OwnerReference{{UID: "set", Controller: new(true)}},
				Labels: map[string]string{appsv1.PodIndexLabel: fmt.Sprint(i), appsv1.StatefulSetRevisionLabel: word[:3]},
			}}
			switch pod.Status.Message = word[3:]; word[3:] {
			case "+":
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			case "x":
				pod.DeletionTimestamp = &metav1.Time{}
			}
			pods = append(pods, pod)
		}
		var names []string
		for _, pod := range StuckPods(set, pods, func(pod *corev1.Pod) bool { return pod.Status.Message == "!" }) {
			names = append(names, pod.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.pods, got, c.want)
		}
	}
}

func TestNothingThatHasHadAVolumeIsAnObstacle(t *testing.T) {
	r, release, removed := rand.New(rand.NewPCG(1, 1)), types.NamespacedName{Namespace: "ns", Name: "ours"}, 0
	meta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, Annotations: map[string]string{
			grant.HelmNamespaceAnnotation: "ns", grant.HelmNameAnnotation: []string{"ours", "ours", "theirs"}[r.IntN(3)],
		}}
	}
	claim := func(name string) corev1.PersistentVolumeClaim {
		c := corev1.PersistentVolumeClaim{ObjectMeta: meta(name)}
		c.Spec.Resources.Requests = corev1.ResourceList{"storage": *resource.NewQuantity(r.Int64N(2)+1, resource.BinarySI)}
		c.Status.Phase = []corev1.PersistentVolumeClaimPhase{"Pending", "Pending", "Pending", "Bound", "Lost"}[r.IntN(5)]
		c.Spec.VolumeName = []string{"", "", "", "disk"}[r.IntN(4)]
		return c
	}
	set := func() appsv1.StatefulSet {
		return appsv1.StatefulSet{ObjectMeta: meta("db"), Spec: appsv1.StatefulSetSpec{VolumeClaimTemplates: []corev1.PersistentVolumeClaim{claim("data")}}}
	}
	hasData := func(c corev1.PersistentVolumeClaim) bool {
		return c.Status.Phase != "Pending" || c.Spec.VolumeName != ""
	}
	for range 2000 {
		claims := []corev1.PersistentVolumeClaim{claim("data-db-0"), claim("data-db-1"), claim("data-db-other-0"), claim("extra")}
		w := wants{
			claims: map[string]corev1.PersistentVolumeClaim{"data-db-0": claim("data-db-0"), "extra": claim("extra")},
			sets:   map[string]appsv1.StatefulSet{"db": set()},
		}
		for _, object := range obstacles(release, w, []appsv1.StatefulSet{set()}, claims) {
			removed++
			c, isClaim := object.(*corev1.PersistentVolumeClaim)
			ofSet := !isClaim || strings.HasPrefix(c.Name, "data-db-")
			theirs := object.GetAnnotations()[grant.HelmNameAnnotation] != "ours"
			want, listed := w.claims[object.GetName()]
			switch {
			case isClaim && listed && want.Spec.Resources.Requests.Storage().Equal(*c.Spec.Resources.Requests.Storage()):
				t.Fatalf("%s would be deleted, though it is as wanted", c.Name)
			case isClaim && (hasData(*c) || c.Name == "data-db-other-0"), ofSet && slices.ContainsFunc(claims[:2], hasData), theirs && (!isClaim || !ofSet):
				t.Fatalf("%s would be deleted, among %+v", object.GetName(), claims)
			}
		}
	}
	if removed == 0 {
		t.Error("nothing was ever an obstacle")
	}
}
