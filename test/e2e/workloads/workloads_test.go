// Package workloads tests WorkloadMonitors and Workloads on a platform that has no usage store.
package workloads

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	metered.RunAllAtOnce()
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console", "flux", "victoria-metrics"}}))
}

// expect waits until the Workloads of a namespace are these, each as "name kind/type operational".
func expect(t *testing.T, namespace string, want ...string) {
	t.Helper()
	slices.Sort(want)
	testenv.Eventually(t, func() error {
		var list cozyv1.WorkloadList
		metered.Must(t, env.Client.List(t.Context(), &list, client.InNamespace(namespace)))
		var got []string
		for _, w := range list.Items {
			got = append(got, fmt.Sprintf("%s %s/%s %t", w.Name, w.Status.Kind, w.Status.Type, w.Status.Operational))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return errors.New(diff)
		}
		return nil
	})
}

func expectCounts(t *testing.T, m *cozyv1.WorkloadMonitor, available, observed int32, operational bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		metered.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(m), m))
		want := cozyv1.WorkloadMonitorStatus{ObservedGeneration: m.Generation, AvailableReplicas: available, ObservedReplicas: observed, Operational: operational}
		if m.Status != want {
			return fmt.Errorf("monitor %s has %+v, want %+v", m.Name, m.Status, want)
		}
		return nil
	})
}

func expectTable(t *testing.T, namespace, resource, want string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got := env.Kubectl(t, "get", resource, "-n", namespace); !slices.Equal(strings.Fields(got), strings.Fields(want)) {
			return fmt.Errorf("kubectl prints\n%s", got)
		}
		return nil
	})
}

func TestEachKindOfSource(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	monitor, pod, unselected, classless := metered.Monitor(ns, "pg"), metered.Pod(ns, "db", "1250m"), metered.Pod(ns, "other", "1"), metered.Claim(ns, "static", "1Gi")
	monitor.Annotations = map[string]string{"meta.helm.sh/release-name": "postgres-db"}
	pod.Spec.NodeName, unselected.Labels, classless.Spec.StorageClassName = "", nil, new("")
	balancer := metered.Service(ns, "db", corev1.ServiceTypeLoadBalancer)
	metered.Create(t, env, monitor, pod, unselected, classless, balancer, metered.Claim(ns, "db", "10Gi"), metered.Service(ns, "inside", corev1.ServiceTypeClusterIP))
	expect(t, ns, "pod-db pg/primary true", "pvc-db pg/primary true", "pvc-static pg/primary false", "svc-db pg/primary true")
	expectCounts(t, monitor, 1, 1, true)

	for name, want := range map[string]string{
		"pod-db":     "Pod cpu 1250m",
		"pvc-db":     "PersistentVolumeClaim standard.storageclass.storage.k8s.io/requests.storage 10Gi",
		"pvc-static": "PersistentVolumeClaim default.storageclass.storage.k8s.io/requests.storage 1Gi",
		"svc-db":     "Service default.ipaddresspool.metallb.io/requests.ipaddresses 1",
	} {
		w := metered.Workload(t, env, ns, name, nil)
		var got []string
		for _, owner := range w.OwnerReferences {
			got = append(got, owner.Kind)
		}
		for key, amount := range w.Status.Resources {
			got = append(got, string(key), amount.String())
		}
		if strings.Join(got, " ") != want || w.Labels[cozyv1.ReleaseLabel] != "postgres-db" || *w.OwnerReferences[0].BlockOwnerDeletion {
			t.Errorf("%s: %v with labels %v, want %s", name, got, w.Labels, want)
		}
	}

	metered.Patch(t, env, balancer, `{"spec": {"type": "ClusterIP"}}`)
	metered.Must(t, errors.Join(env.Client.Delete(t.Context(), classless), env.Client.Delete(t.Context(), pod)))
	expect(t, ns, "pvc-db pg/primary true")
	expectTable(t, ns, "workloads", "NAME KIND TYPE CPU MEMORY OPERATIONAL pvc-db pg primary true")
}

func TestCozystackMonitors(t *testing.T) {
	t.Parallel()
	examples, ns := need.Corpus(t, "examples"), env.Namespace(t)
	env.Kubectl(t, "apply", "-n", ns, "-f", filepath.Join(examples, "workloadmonitors.yaml"))
	pod := metered.Pod(ns, "apiserver", "1")
	pod.Labels = map[string]string{"kamaji.clastix.io/component": "deployment", "kamaji.clastix.io/name": "kubernetes-example"}
	metered.Create(t, env, pod)
	expectTable(t, ns, "workloadmonitors", `NAME KIND TYPE VERSION REPLICAS MINREPLICAS AVAILABLE OBSERVED OPERATIONAL
		kubernetes-example     kubernetes control-plane 0.15.2 2 1 1 1 true
		kubernetes-example-md0 kubernetes worker        0.15.2 2 0 0 0 true`)
}

func TestCountsLeaveOutFinishedPods(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	monitor, first, stuck := metered.Monitor(ns, "pg"), metered.Pod(ns, "first", "1"), metered.Pod(ns, "stuck", "1")
	monitor.Spec.MinReplicas, stuck.Annotations = new(int32(2)), map[string]string{"sandbox.chandler.io/hold": "true"}
	metered.Create(t, env, monitor)
	expectTable(t, ns, "workloadmonitors", "NAME KIND TYPE VERSION REPLICAS MINREPLICAS AVAILABLE OBSERVED OPERATIONAL pg pg primary 2 0 0 false")
	metered.Create(t, env, first, metered.Pod(ns, "second", "1"), stuck)
	expectCounts(t, monitor, 2, 3, true)
	metered.Must(t, env.Client.Status().Patch(t.Context(), first, client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Failed"}}`))))
	expectCounts(t, monitor, 1, 2, false)
	expect(t, ns, "pod-first pg/primary false", "pod-second pg/primary true", "pod-stuck pg/primary false")
	metered.Patch(t, env, monitor, `{"spec": {"minReplicas": 1}}`)
	expectCounts(t, monitor, 1, 2, true)
}

func TestRelabellingAndRemovingTheMonitor(t *testing.T) {
	t.Parallel()
	for ns, otherwise := range map[string][]string{env.Namespace(t): nil, metered.Tenant(t, env): {"pod-db unmonitored/pod true"}} {
		monitor, pod := metered.Monitor(ns, "pg"), metered.Pod(ns, "db", "1")
		metered.Create(t, env, pod, monitor)
		expect(t, ns, "pod-db pg/primary true")
		metered.Patch(t, env, pod, `{"metadata": {"labels": {"app": "free"}}}`)
		expect(t, ns, otherwise...)
		expectCounts(t, monitor, 0, 0, true)
		metered.Patch(t, env, monitor, `{"spec": {"type": "replica", "selector": {"app": "free"}}}`)
		expect(t, ns, "pod-db pg/replica true")
		metered.Must(t, env.Client.Delete(t.Context(), monitor))
		expect(t, ns, otherwise...)
	}
}

func TestANamespaceThatBecomesATenant(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	metered.Create(t, env, metered.Pod(ns, "db", "1"), metered.Claim(ns, "db", "1Gi"), metered.Service(ns, "db", corev1.ServiceTypeLoadBalancer))
	env.Kubectl(t, "label", "namespace", ns, cozyv1.TenantLabel(ns)+"=")
	expect(t, ns, "pod-db unmonitored/pod true", "pvc-db unmonitored/pvc true", "svc-db unmonitored/svc true")
}

func TestTwoMonitorsShareOneWorkload(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	older, newer := metered.Monitor(ns, "z"), metered.Monitor(ns, "a")
	metered.Create(t, env, older, metered.Pod(ns, "db", "1"))
	expect(t, ns, "pod-db z/primary true")
	metered.Create(t, env, newer)
	expectCounts(t, newer, 1, 1, true)
	expectCounts(t, older, 1, 1, true)
	before := metered.Workload(t, env, ns, "pod-db", nil)
	if before.Status.Monitor != "z" || len(before.OwnerReferences) != 1 {
		t.Errorf("the Workload moved to %s, with owners %v", before.Status.Monitor, before.OwnerReferences)
	}
	metered.Must(t, env.Client.Delete(t.Context(), older))
	metered.Workload(t, env, ns, "pod-db", func(w *cozyv1.Workload) bool { return w.Status.Kind == "a" && w.UID == before.UID })

	narrow := metered.Monitor(ns, "narrow")
	narrow.Spec.Selector["role"] = "sentinel"
	metered.Create(t, env, narrow)
	metered.Patch(t, env, metered.Pod(ns, "db", "1"), `{"metadata": {"labels": {"role": "sentinel"}}}`)
	expect(t, ns, "pod-db narrow/primary true")
}

func TestWorkloadsAreRepaired(t *testing.T) {
	t.Parallel()
	ns, name := metered.Tenant(t, env), strings.Repeat("long.", 50)+"db"
	pod := metered.Pod(ns, name, "1")
	metered.Create(t, env, metered.Monitor(ns, strings.Repeat("m", 253)), pod)
	var list cozyv1.WorkloadList
	testenv.Eventually(t, func() error {
		if metered.Must(t, env.Client.List(t.Context(), &list, client.InNamespace(ns))); len(list.Items) != 1 {
			return fmt.Errorf("%d Workloads", len(list.Items))
		}
		return nil
	})
	first := &list.Items[0]
	metered.Must(t, env.Client.Delete(t.Context(), first))
	second := metered.Workload(t, env, ns, first.Name, func(w *cozyv1.Workload) bool { return w.UID != first.UID })
	metered.Patch(t, env, second, `{"metadata": {"labels": {"team": "finance"}}, "status": {"resources": {"cpu": "0"}}}`)
	metered.Workload(t, env, ns, first.Name, func(w *cozyv1.Workload) bool {
		return w.Status.Resources.Cpu().String() == "1" && w.Labels["team"] == "finance"
	})

	metered.Must(t, env.Client.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
	again := metered.Pod(ns, name, "2")
	metered.Create(t, env, again)
	metered.Workload(t, env, ns, first.Name, func(w *cozyv1.Workload) bool {
		return len(w.OwnerReferences) == 1 && w.OwnerReferences[0].UID == again.UID && w.Status.Resources.Cpu().String() == "2"
	})
}

func TestWithoutAStoreNothingWaits(t *testing.T) {
	t.Parallel()
	ns := metered.Tenant(t, env)
	pod := metered.Pod(ns, "db", "1")
	metered.Create(t, env, pod)
	w := metered.Workload(t, env, ns, "pod-db", func(w *cozyv1.Workload) bool { return w.Status.Operational })
	if len(w.Finalizers) > 0 || w.Status.Segment != nil {
		t.Errorf("finalizers %v, segment %+v", w.Finalizers, w.Status.Segment)
	}
	page, err := metered.Get(env.URL("controller-metrics") + "/metrics")
	if gauge := fmt.Sprintf(`chandler_allocated{application="",kind="unmonitored",resource="cpu",tenant=%q,type="pod"} 1`, ns); !strings.Contains(page, gauge) {
		t.Errorf("the metrics lack %s: %v", gauge, err)
	}
	metered.Must(t, env.Client.Delete(t.Context(), pod))
	metered.Gone(t, env, w)
	if batches := metered.Outbox(t, env); len(batches) > 0 {
		t.Errorf("the outbox holds %+v", batches)
	}
	if message := env.ChandlerCmd("usage").Fails(t); !strings.Contains(message, "metering is off") {
		t.Errorf("chandler usage says %s", message)
	}
}

// writes returns how many requests may have changed a Workload or a monitor.
func writes(t *testing.T) (total int) {
	for line := range strings.Lines(env.Kubectl(t, "get", "--raw", "/metrics")) {
		if strings.HasPrefix(line, "apiserver_request_total{") && strings.Contains(line, `resource="workload`) &&
			(strings.Contains(line, `verb="P`) || strings.Contains(line, `verb="DELETE`)) {
			var count int
			_, err := fmt.Sscan(line[strings.LastIndex(line, " "):], &count)
			metered.Must(t, err)
			total += count
		}
	}
	return total
}

func TestARestartWritesOnlyWhatChanged(t *testing.T) {
	ns := env.Namespace(t)
	monitor, stays, leaves := metered.Monitor(ns, "pg"), metered.Pod(ns, "stays", "1"), metered.Pod(ns, "leaves", "1")
	metered.Create(t, env, monitor, stays, leaves)
	expect(t, ns, "pod-leaves pg/primary true", "pod-stays pg/primary true")
	expectCounts(t, monitor, 2, 2, true)

	env.Crash(t, "controller")
	before := writes(t)
	metered.Patch(t, env, leaves, `{"metadata": {"labels": {"app": null}}}`)
	env.Start(t, "controller")
	expect(t, ns, "pod-stays pg/primary true")
	expectCounts(t, monitor, 1, 1, true)
	for i := range 20 {
		metered.Patch(t, env, stays, fmt.Sprintf(`{"metadata": {"annotations": {"noise": "%d"}}}`, i))
	}
	testenv.Consistently(t, time.Second, func() error {
		if count := writes(t) - before; count != 2 {
			return fmt.Errorf("%d writes, want one Workload deleted and one status patched", count)
		}
		return nil
	})
}

func TestAPodHoldsNothingAfterItsDeadline(t *testing.T) {
	ns := metered.Tenant(t, env)
	env.Stop(t, "kwok") // no node answers, so a deleted pod stays
	pod := metered.Pod(ns, "db", "1")
	metered.Create(t, env, pod)
	metered.Workload(t, env, ns, "pod-db", func(w *cozyv1.Workload) bool { return len(w.Status.Resources) > 0 })
	metered.Must(t, env.Client.Delete(t.Context(), pod, client.GracePeriodSeconds(3)))
	w := metered.Workload(t, env, ns, "pod-db", func(w *cozyv1.Workload) bool { return len(w.Status.Resources) == 0 })
	metered.Must(t, env.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
	if deadline := pod.DeletionTimestamp; !deadline.Equal(w.Status.DeletionDeadline) || deadline.After(time.Now()) {
		t.Errorf("the pod's deadline is %s, and its Workload says %+v", deadline, w.Status)
	}
	if page, err := metered.Get(env.URL("controller-metrics") + "/metrics"); err != nil || strings.Contains(page, fmt.Sprintf("tenant=%q", ns)) {
		t.Errorf("the gauges still count the pod: %v", err)
	}
}
