package sample

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// RunPod runs a pod in SubTenant for a few seconds, and returns once the meter has recorded its end.
func RunPod(t testing.TB, env *testenv.Env, name string) {
	t.Helper()
	pod := metered.Pod(SubTenant, name, "1")
	testenv.Eventually(t, func() error { return env.Client.Create(t.Context(), pod) }) // its account may be missing yet
	workload := metered.Workload(t, env, SubTenant, "pod-"+name, func(w *cozyv1.Workload) bool {
		return w.Status.Segment != nil && time.Now().Unix() > w.Status.Segment.Start+1
	})
	metered.Must(t, env.Client.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
	metered.Gone(t, env, workload)
}

// RunLoadBalancer gives SubTenant a Service with an address, and returns once the meter has seen it.
func RunLoadBalancer(t testing.TB, env *testenv.Env, name string) {
	t.Helper()
	service := metered.Service(SubTenant, name, corev1.ServiceTypeLoadBalancer)
	metered.Create(t, env, service)
	status := `{"status":{"loadBalancer":{"ingress":[{"ip":"127.0.0.9"}]}}}`
	metered.Must(t, env.Client.Status().Patch(t.Context(), service, client.RawPatch(types.MergePatchType, []byte(status))))
	metered.Workload(t, env, SubTenant, "svc-"+name, func(w *cozyv1.Workload) bool { return w.Status.Segment != nil })
}

// InOutbox reports whether a pod's usage is waiting in the outbox.
func InOutbox(t testing.TB, env *testenv.Env, pod string) bool {
	t.Helper()
	return slices.ContainsFunc(metered.Outbox(t, env), func(batch chandlerv1.UsageBatch) bool {
		return slices.ContainsFunc(batch.Records, func(record chandlerv1.UsageRecord) bool { return record.Workload == pod })
	})
}

// WaitStored waits until a pod's usage is in the store and has left the outbox.
func WaitStored(t testing.TB, env *testenv.Env, pod string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if InOutbox(t, env, pod) {
			return fmt.Errorf("the usage of %s is still in the outbox", pod)
		}
		records, err := metered.Get(env.URL(layout.VictoriaMetrics) + "/api/v1/export?match[]=chandler_usage_segment")
		if err != nil {
			return err
		}
		return testenv.Lacking(records, `"`+pod+`"`)
	})
}

// BillArgs returns the arguments with which chandler prints the usage of Tenant and SubTenant in a window.
func BillArgs(from, to time.Time, format string) []string {
	return AsAdmin("usage", "--tenant", Tenant, "--include-sub-tenants", "--output", format,
		"--from", from.UTC().Format(time.RFC3339), "--to", to.UTC().Format(time.RFC3339))
}
