package billing

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func TestAPodIsBilledForTheSecondsThatItLives(t *testing.T) {
	t.Parallel()
	start, ns := begin(t), env.Namespace(t)
	pod, unscheduled := metered.Pod(ns, "short", "3"), metered.Pod(ns, "unscheduled", "1")
	unscheduled.Spec.NodeName, unscheduled.Spec.NodeSelector = "", map[string]string{"no": "node"}
	metered.Create(t, env, metered.Monitor(ns, "first"), metered.Monitor(ns, "second"), unscheduled, pod)
	waitUntil(pod.CreationTimestamp.Add(5 * time.Second))
	lived := remove(t, pod)

	_, report := final(t, ns, start)
	if diff := cmp.Diff(map[string]int64{"short": 3 * lived}, seconds(report, billingv1.VCPUHours)); diff != "" || lived < 5 {
		t.Fatalf("lived %d s, with the gaps %v: %s", lived, report.Gaps, diff)
	}
	if c := report.Consumers[0]; len(report.Consumers) != 1 || c.Kind != "first" || c.Type != "primary" || c.Tenant != ns || c.StartTimestamp.Unix() != pod.CreationTimestamp.Unix() {
		t.Errorf("consumers %+v", report.Consumers)
	}
}

func TestAResizeStartsANewSegment(t *testing.T) {
	t.Parallel()
	start, ns := begin(t), metered.Tenant(t, env)
	pod := metered.Pod(ns, "db", "1")
	metered.Create(t, env, pod)
	small := open(t, ns, "pod-db")
	waitUntil(time.Unix(small.Start+2, 0))
	resize := `{"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": "10"}}}]}}`
	metered.Must(t, env.Client.SubResource("resize").Patch(t.Context(), pod, client.RawPatch(types.StrategicMergePatchType, []byte(resize))))
	large := metered.Workload(t, env, ns, "pod-db", func(w *cozyv1.Workload) bool { return w.Status.Segment.Resources == "cpu=10" }).Status.Segment

	q, report := final(t, ns, start)
	want := large.Start - small.Start + 10*(q.EndTimestamp.Unix()-large.Start)
	if got := seconds(report, billingv1.VCPUHours)["db"]; got != want || large.Start < small.Start+2 {
		t.Errorf("billed %d CPU-seconds for the segments %+v and %+v, want %d", got, small, large, want)
	}
}

func TestAFinishedPodStopsCosting(t *testing.T) {
	t.Parallel()
	start, ns := begin(t), metered.Tenant(t, env)
	pod := metered.Pod(ns, "job", "1")
	pod.Annotations = map[string]string{"sandbox.chandler.io/hold": "true"}
	metered.Create(t, env, pod)
	open(t, ns, "pod-job")
	ended := waitUntil(time.Now().Add(2 * time.Second))
	status := fmt.Sprintf(`{"status": {"phase": "Failed", "containerStatuses": [{"name": "main", "state": {"terminated": {"exitCode": 1, "finishedAt": %q}}}]}}`, ended.Format(time.RFC3339))
	metered.Must(t, env.Client.Status().Patch(t.Context(), pod, client.RawPatch(types.MergePatchType, []byte(status))))
	metered.Workload(t, env, ns, "pod-job", func(w *cozyv1.Workload) bool { return len(w.Finalizers) == 0 })
	waitUntil(ended.Add(2 * time.Second))
	_, report := final(t, ns, start)
	if got, want := seconds(report, billingv1.VCPUHours)["job"], ended.Unix()-pod.CreationTimestamp.Unix(); got != want {
		t.Errorf("billed %d s, want %d", got, want)
	}
}

func TestClaimsAndLoadBalancers(t *testing.T) {
	t.Parallel()
	start, ns := begin(t), metered.Tenant(t, env)
	metered.Create(t, env, metered.Claim(ns, "data", "10G"), metered.Service(ns, "public", corev1.ServiceTypeLoadBalancer))
	claim, balancer := open(t, ns, "pvc-data"), open(t, ns, "svc-public")
	q, report := final(t, ns, start)
	got := []any{seconds(report, billingv1.PersistentVolumeGBHours), seconds(report, billingv1.IPAddressHours), report.Totals[0].StorageClass, report.Totals[1].Pool}
	end := q.EndTimestamp.Unix()
	want := []any{map[string]int64{"data": 10e9 * (end - claim.Start)}, map[string]int64{"public": end - balancer.Start}, "standard", "default"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// The price list is the cluster's, so no other test may run meanwhile.
func TestEachLoadBalancerIsBilledOnce(t *testing.T) {
	start, ns := begin(t), metered.Tenant(t, env)
	env.Kubectl(t, "create", "-f", "examples/pricelist.yaml")
	t.Cleanup(func() { env.Kubectl(t, "delete", "pricelist", "default") })
	for name, ingress := range map[string]string{
		"pending": `[]`,
		"named":   `[{"hostname": "front.example.test"}]`,
		"nodes":   `[{"ip": "127.0.0.2"}, {"ip": "127.0.0.3"}, {"ip": "127.0.0.4"}]`,
	} {
		service := metered.Service(ns, name, corev1.ServiceTypeLoadBalancer)
		service.Annotations = map[string]string{"sandbox.chandler.io/hold": "true"}
		metered.Create(t, env, service)
		status := `{"status": {"loadBalancer": {"ingress": ` + ingress + `}}}`
		metered.Must(t, env.Client.Status().Patch(t.Context(), service, client.RawPatch(types.MergePatchType, []byte(status))))
	}
	named, nodes := open(t, ns, "svc-named"), open(t, ns, "svc-nodes")
	q, report := final(t, ns, start)
	end := q.EndTimestamp.Unix()
	got := []map[string]int64{seconds(report, billingv1.LoadBalancerHours), seconds(report, billingv1.IPAddressHours)}
	want := []map[string]int64{{"named": end - named.Start, "nodes": end - nodes.Start}, {"nodes": 3 * (end - nodes.Start)}}
	if diff := cmp.Diff(want, got); diff != "" || len(report.Unpriced) > 0 {
		t.Errorf("unpriced %v: %s", report.Unpriced, diff)
	}
	for format, pattern := range map[string]string{
		"table": `LoadBalancerHours`,
		"csv":   `,LoadBalancerHours,,0\.\d+,0\.005,0\.\d+,EUR,`,
		"focus": `,LoadBalancerHours,.*,Balancer-Hours,.*,Networking,`,
	} {
		if text := env.Chandler(t, "usage", "--tenant", ns, "--workload", "named", "-o", format); !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("%s does not match %s:\n%s", format, pattern, text)
		}
	}
}

func TestNoTrickDodgesABill(t *testing.T) {
	t.Parallel()
	for name, trick := range map[string]func(*testing.T, *corev1.Pod){
		"relabelling": func(t *testing.T, pod *corev1.Pod) { metered.Patch(t, env, pod, `{"metadata": {"labels": null}}`) },
		"deleting the Workload": func(t *testing.T, pod *corev1.Pod) {
			env.Kubectl(t, "delete", "workload", "pod-db", "-n", pod.Namespace)
		},
		"editing the Workload": func(t *testing.T, pod *corev1.Pod) {
			metered.Patch(t, env, metered.Workload(t, env, pod.Namespace, "pod-db", nil), `{"status": {"segment": null}}`)
		},
		"a foreign finalizer on the Workload": func(t *testing.T, pod *corev1.Pod) {
			w := metered.Workload(t, env, pod.Namespace, "pod-db", nil)
			metered.Patch(t, env, w, `{"metadata": {"finalizers": ["chandler.io/usage", "example.com/keep"]}}`)
			metered.Must(t, env.Client.Delete(t.Context(), w))
		},
		"a quota of no Workloads": func(t *testing.T, pod *corev1.Pod) {
			env.Apply(t, pod.Namespace, `{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {count/workloads.cozystack.io: "0"}}}`)
			testenv.Eventually(t, func() error {
				quota := &corev1.ResourceQuota{}
				if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: pod.Namespace, Name: "none"}, quota); err != nil || len(quota.Status.Hard) == 0 {
					return fmt.Errorf("the quota is not in force: %w", err)
				}
				return nil
			})
			env.Kubectl(t, "delete", "workload", "pod-db", "-n", pod.Namespace)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			start, ns := begin(t), metered.Tenant(t, env)
			pod := metered.Pod(ns, "db", "1")
			metered.Create(t, env, metered.Monitor(ns, "pg"), pod)
			waitUntil(time.Unix(open(t, ns, "pod-db").Start+2, 0))
			trick(t, pod)
			q, report := final(t, ns, start)
			if got, want := seconds(report, billingv1.VCPUHours)["db"], q.EndTimestamp.Unix()-pod.CreationTimestamp.Unix(); got != want {
				t.Errorf("billed %d s, want %d", got, want)
			}
			remove(t, pod)
			expectUnchanged(t, "once the pod is gone", q, report)
		})
	}
}
