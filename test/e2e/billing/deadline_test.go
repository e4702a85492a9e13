package billing

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/meter"
	"github.com/chandler-io/chandler/test/internal/metered"
)

// The tests in this file stop KWOK, so that no node answers and a deleted pod stays.

// meteredPod creates a pod of one CPU, and waits until it is metered.
func meteredPod(t *testing.T, namespace, name string) *corev1.Pod {
	t.Helper()
	pod := metered.Pod(namespace, name, "1")
	metered.Create(t, env, pod)
	open(t, namespace, "pod-"+name)
	return pod
}

// evict deletes a pod with a grace period, and returns its deadline and the seconds that it lives until then.
func evict(t *testing.T, pod *corev1.Pod, grace int64) (deadline time.Time, lived int64) {
	t.Helper()
	metered.Must(t, env.Client.Delete(t.Context(), pod, client.GracePeriodSeconds(grace)))
	metered.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
	return pod.DeletionTimestamp.Time, pod.DeletionTimestamp.Unix() - pod.CreationTimestamp.Unix()
}

func TestAPodOnAnUnreachableNodeEndsAtItsDeadline(t *testing.T) {
	start, ns := begin(t), metered.Tenant(t, env)
	env.Stop(t, "kwok")
	pod := meteredPod(t, ns, "db")
	deadline, lived := evict(t, pod, 3)
	waitUntil(deadline.Add(3 * time.Second))
	q, report := final(t, ns, start)
	if got := seconds(report, billingv1.VCPUHours)["db"]; got != lived {
		t.Errorf("billed %d s, want the %d s until the deadline", got, lived)
	}
	remove(t, pod) // which fails unless the pod was still there
	if _, later := final(t, ns, start); seconds(later, billingv1.VCPUHours)["db"] != lived {
		t.Errorf("once the pod is gone, the consumers are %+v", later.Consumers)
	}
	expectUnchanged(t, "once the pod is gone", q, report)
}

func TestDeadlinesPassWhileTheControllerIsDown(t *testing.T) {
	start, ns := begin(t), metered.Tenant(t, env)
	env.Stop(t, "kwok")
	stays, goes, unseen := meteredPod(t, ns, "stays"), meteredPod(t, ns, "goes"), meteredPod(t, ns, "unseen")
	early, issued := final(t, ns, start)
	want := map[string]int64{}
	var deadline time.Time
	for _, pod := range []*corev1.Pod{stays, goes} {
		deadline, want[pod.Name] = evict(t, pod, 10)
		metered.Workload(t, env, ns, "pod-"+pod.Name, func(w *cozyv1.Workload) bool { return w.Status.DeletionDeadline != nil })
	}
	env.Crash(t, "controller")
	_, want["unseen"] = evict(t, unseen, 1)
	waitUntil(deadline.Add(3 * time.Second))
	if got := seconds(ask(t, query(ns, start, time.Now())), billingv1.VCPUHours); got["stays"] != want["stays"] {
		t.Errorf("the provisional report bills %v, want %v", got, want)
	}
	remove(t, goes)

	env.Start(t, "controller")
	_, report := final(t, ns, start)
	if diff := cmp.Diff(want, seconds(report, billingv1.VCPUHours)); diff != "" {
		t.Error(diff)
	}
	expectUnchanged(t, "after the restart", early, issued)
}

func TestDrainingStopsAtADeadline(t *testing.T) {
	start, ns := begin(t), metered.Tenant(t, env)
	env.Stop(t, "kwok")
	deadline, lived := evict(t, meteredPod(t, ns, "db"), 10)
	metered.Workload(t, env, ns, "pod-db", func(w *cozyv1.Workload) bool { return w.Status.DeletionDeadline != nil })
	env.Crash(t, "controller")
	waitUntil(deadline.Add(2 * time.Second))
	metered.Must(t, meter.Drain(t.Context(), env.Config, metered.System))
	env.Start(t, "controller")
	if _, report := final(t, ns, start); seconds(report, billingv1.VCPUHours)["db"] != lived {
		t.Errorf("the consumers are %+v, want %d s", report.Consumers, lived)
	}
}
