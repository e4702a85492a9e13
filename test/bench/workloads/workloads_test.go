// Package workloads measures how fast Workloads follow pods, with metering on.
package workloads

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const (
	podsPerMonitor   = 10
	changes          = 500
	changesPerSecond = 50
)

// BenchmarkPodChanges puts all pods into one namespace, the worst case for work that grows with it.
// It plays the kubelet itself, and times each change from its request to the Workload's event.
func BenchmarkPodChanges(b *testing.B) {
	env := testenv.Start(b, testenv.Options{Without: []string{"console", "flux", "kwok", "kube-scheduler"}})
	ns, began, pods := metered.Tenant(b, env), time.Now(), 0
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint("pods=", size), func(b *testing.B) {
			grow(b, env, ns, pods, size)
			pods = size
			cpu := controllerCPU(b, env)
			delays := changeReadiness(b, env, ns, size-changes)
			b.ReportMetric(1000*(controllerCPU(b, env)-cpu)/changes, "controller-cpu-ms/change")
			b.ReportMetric(delays[changes/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(delays[changes*99/100].Seconds()*1000, "p99-ms")
			b.ReportMetric(metered.PeakMiB(b, env, "controller"), "controller-peak-MiB")
			b.ReportMetric(timeReport(b, env, ns, began, size), "report-of-open-segments-ms")

			env.Kill(b, "controller")
			restarted := time.Now()
			awaitPods(b, env, ns, size)
			b.ReportMetric(time.Since(restarted).Seconds(), "restart-s")
			b.ReportMetric(metered.PeakMiB(b, env, "controller"), "restart-peak-MiB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func podName(i int) string { return fmt.Sprintf("db-%d-%d", i/podsPerMonitor, i%podsPerMonitor) }

func grow(b *testing.B, env *testenv.Env, ns string, from, to int) {
	var creates errgroup.Group
	creates.SetLimit(8)
	for i := from; i < to; i++ {
		instance := fmt.Sprint("db-", i/podsPerMonitor)
		if i%podsPerMonitor == 0 {
			monitor := metered.Monitor(ns, instance)
			monitor.Spec.Kind, monitor.Spec.Selector["instance"] = "postgres", instance
			metered.Create(b, env, monitor)
		}
		pod := metered.Pod(ns, podName(i), "250m")
		pod.Labels["instance"], pod.Labels["statefulset.kubernetes.io/pod-name"], pod.Labels["controller-revision-hash"] = instance, pod.Name, instance+"-7c5ddbdf54"
		creates.Go(func() error { return env.Client.Create(b.Context(), pod) })
	}
	metered.Must(b, creates.Wait())
	awaitPods(b, env, ns, to)
	metered.Complete(b, env, time.Now()) // every Workload has been written
}

func awaitPods(b *testing.B, env *testenv.Env, ns string, count int) {
	series := fmt.Sprintf(`chandler_allocated{application="",kind="postgres",resource="workloads",tenant=%q,type="primary"}`, ns)
	testenv.Eventually(b, func() error {
		page, err := metered.Get(env.URL("controller-metrics") + "/metrics")
		if seen := metered.Metric(page, series); int(seen) != count {
			return fmt.Errorf("the controller sees %v of %d pods: %w", seen, count, err)
		}
		return nil
	})
}

func controllerCPU(b *testing.B, env *testenv.Env) float64 {
	page, err := metered.Get(env.URL("controller-metrics") + "/metrics")
	metered.Must(b, err)
	return metered.Metric(page, "process_cpu_seconds_total")
}

// changeReadiness makes pods ready at a steady rate, and returns the delays in order.
func changeReadiness(b *testing.B, env *testenv.Env, ns string, first int) []time.Duration {
	var list cozyv1.WorkloadList
	metered.Must(b, env.Client.List(b.Context(), &list, client.InNamespace(ns), client.Limit(1)))
	events, err := env.Client.Watch(b.Context(), &list, &client.ListOptions{Namespace: ns, Raw: &metav1.ListOptions{
		ResourceVersion: list.ResourceVersion, TimeoutSeconds: new(int64(180)),
	}})
	metered.Must(b, err)
	defer events.Stop()

	var sent sync.Map
	var patches errgroup.Group
	patches.Go(func() error {
		ready := client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`))
		tick := time.Tick(time.Second / changesPerSecond)
		for i := range changes {
			<-tick
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: podName(first + i)}}
			sent.Store("pod-"+pod.Name, time.Now())
			patches.Go(func() error { return env.Client.Status().Patch(b.Context(), pod, ready) })
		}
		return nil
	})
	var delays []time.Duration
	for event := range events.ResultChan() {
		if w, ok := event.Object.(*cozyv1.Workload); ok && w.Status.Operational {
			if at, ok := sent.LoadAndDelete(w.Name); ok {
				delays = append(delays, time.Since(at.(time.Time)))
			}
		}
		if len(delays) == changes {
			break
		}
	}
	if err := patches.Wait(); err != nil || len(delays) < changes {
		b.Fatalf("%d of %d changes showed: %v", len(delays), changes, err)
	}
	slices.Sort(delays)
	return delays
}

func timeReport(b *testing.B, env *testenv.Env, ns string, since time.Time, want int) float64 {
	start := time.Now()
	answer, err := usageclient.Report(b.Context(), env.Config, billingv1.Query{Tenant: ns, StartTimestamp: billingv1.NewTime(since), EndTimestamp: billingv1.NewTime(start)})
	took := time.Since(start)
	if metered.Must(b, err); len(answer.Report.Consumers) < want {
		b.Fatalf("the report has %d consumers, want %d", len(answer.Report.Consumers), want)
	}
	return took.Seconds() * 1000
}
