package node

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func TestAPodIsConfinedToTheNodesNetwork(t *testing.T) {
	t.Parallel()
	env, ns := namespace(t)
	pod := env.RunPod(t, ns, "probe", debian, "")
	if got := shell(t, pod, `id -u; grep -cE '^Cap(Inh|Prm|Eff|Amb):\s+0+$' /proc/self/status`); got != "999\n4" {
		t.Errorf("want user 999 and four empty sets of capabilities, got %q", got)
	}
	shell(t, pod, "exec 3<>/dev/tcp/kubernetes.default.svc/443")
	if _, err := pod.Exec(t, "getent", "hosts", "outside.invalid"); err == nil {
		t.Error("a name outside the cluster resolves")
	}

	env.Apply(t, ns, `{apiVersion: v1, kind: Pod, metadata: {name: routes}, spec: {hostNetwork: true, restartPolicy: Never,
  containers: [{name: main, image: `+debian+`, command: [cut, -f, "2", /proc/net/route]}]}}`)
	routes := testenv.Pod{Env: env, Namespace: ns, Name: "routes"}
	routes.Wait(t, "done", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })
	if got := env.Kubectl(t, "logs", "-n", ns, "routes"); !strings.Contains(got, "0000600A") || strings.Contains(got, "00000000") {
		t.Errorf("want the node to have a route to its Services and no default route, got the destinations:\n%s", got)
	}
}

func TestAServiceWithoutEndpointsRefuses(t *testing.T) {
	t.Parallel()
	env, ns := namespace(t)
	metered.Create(t, env, metered.Service(ns, "empty", corev1.ServiceTypeClusterIP))
	testenv.Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		if _, err := env.Dial(ctx, "tcp", "empty."+ns+".svc:5432"); !strings.Contains(fmt.Sprint(err), "connection refused") {
			return fmt.Errorf("got %w", err)
		}
		return nil
	})
}

func TestTheProxyWantsItsPassword(t *testing.T) {
	t.Parallel()
	proxy, err := url.Parse(realNode.Get(t).URL("proxy"))
	must(t, err)
	proxy.User = url.UserPassword(proxy.User.Username(), "guess")
	response, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}).Get("http://kubernetes.default.svc:443")
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusProxyAuthRequired {
		t.Errorf("got %s", response.Status)
	}
}

func TestAPodsOverheadIsBilledOnce(t *testing.T) {
	t.Parallel()
	env, ns := namespace(t)
	start := time.Now()
	metered.Create(t, env, metered.Monitor(ns, "db"))
	env.Apply(t, ns, fmt.Sprintf(`
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: %[1]s}, handler: runc, overhead: {podFixed: {cpu: 25m}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: heavy, labels: {app: db}}, spec: {runtimeClassName: %[1]s, restartPolicy: Never,
  containers: [{name: main, image: %[2]s, command: [sleep, "5"], resources: {requests: {cpu: 50m}}}]}}`, ns, debian))
	testenv.Pod{Env: env, Namespace: ns, Name: "heavy"}.Wait(t, "done", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })
	used := finalUsage(t, env, ns, start)["heavy"]
	if used["LifetimeHours"] < 5 || math.Abs(used["vCPUHours"]-0.075*used["LifetimeHours"]) > 1e-9 {
		t.Errorf("want 75m for at least 5 s, got the resource-seconds %v", used)
	}
}

// finalUsage waits until a namespace's usage up to now is final, and returns its resource-seconds by workload and resource type.
func finalUsage(t *testing.T, env *testenv.Env, namespace string, start time.Time) map[string]map[string]float64 {
	t.Helper()
	end := time.Now().Add(time.Second)
	metered.Complete(t, env, end)
	answer, err := usageclient.Report(t.Context(), env.Config, billingv1.Query{
		Tenant: namespace, StartTimestamp: billingv1.NewTime(start.Add(-time.Second)), EndTimestamp: billingv1.NewTime(end)})
	must(t, err)
	if answer.Report.Provisional {
		t.Fatal("the report is provisional")
	}
	usage := map[string]map[string]float64{}
	for _, consumer := range answer.Report.Consumers {
		if usage[consumer.Workload] == nil {
			usage[consumer.Workload] = map[string]float64{}
		}
		for _, c := range consumer.Consumptions {
			seconds, err := strconv.ParseFloat(c.ResourceSeconds, 64)
			must(t, err)
			usage[consumer.Workload][c.ResourceType] += seconds
		}
	}
	return usage
}
