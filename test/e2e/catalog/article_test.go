package catalog

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func TestAPIResourcesShowsEveryKind(t *testing.T) {
	t.Parallel()
	want := []string{
		"bootboxes BootBox", "buckets Bucket", "clickhouses ClickHouse", "etcds Etcd", "ferretdbs FerretDB", "httpcaches HTTPCache",
		"infos Info", "ingresses Ingress", "kafkas Kafka", "kuberneteses Kubernetes", "monitorings Monitoring", "mysqls MySQL",
		"natses NATS", "postgreses Postgres", "rabbitmqs RabbitMQ", "redises Redis", "seaweedfses SeaweedFS", "tcpbalancers TCPBalancer",
		"tenants Tenant", "virtualmachines VirtualMachine", "vmdisks VMDisk", "vminstances VMInstance", "vpns VPN",
	}
	var got []string
	for line := range strings.Lines(env.Kubectl(t, "api-resources", "--api-group=apps.cozystack.io", "--no-headers")) {
		columns := strings.Fields(line)
		got = append(got, columns[0]+" "+columns[len(columns)-1])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestIngressStillMeansKubernetesOwnKind(t *testing.T) {
	t.Parallel()
	admin := tenant.New(t, env, "routed")
	admin.Order(t, "Ingress", "web", "{replicas: 1, routes: [{service: shop, port: 80}]}")
	metered.Must(t, testenv.Lacking(env.Kubectl(t, "get", "ingress", "-n", admin.Namespace, "-o", "name"), "ingress.networking.k8s.io/ingress-web"))
	metered.Must(t, testenv.Lacking(admin.Kubectl("get", "ingress.apps.cozystack.io", "-o", "name").OK(t), "ingress.apps.cozystack.io/web"))
	// What is exposed is listed apart from the Ready condition.
	testenv.Eventually(t, func() error {
		result := admin.Chandler("credentials", "ingress/web").Run(t)
		return testenv.Lacking(result.Stdout+result.Stderr, "chandler.io/web")
	})
}

func TestAKubernetesExposesItsKubeconfigItsServiceAndItsMonitor(t *testing.T) {
	t.Parallel()
	admin := tenant.New(t, env, "hosted")
	admin.Order(t, "Kubernetes", "example", "")
	shows := func(want string, args ...string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			result := admin.Kubectl(append([]string{"get"}, args...)...).Run(t)
			return testenv.Lacking(strings.Join(strings.Fields(result.Stdout+result.Stderr), " "), want)
		})
	}
	shows("kubernetes-example-admin-kubeconfig Opaque 2", "secret", "kubernetes-example-admin-kubeconfig")
	shows("6443/TCP", "service", "kubernetes-example")
	shows("kubernetes-example kubernetes control-plane 1.0.0 2 1 2 2 true", "workloadmonitor", "kubernetes-example")
	shows("kubernetes control-plane 500m 1536Mi true", "workloads")
	for _, hidden := range []string{"authority", "keys", "store", "tls", "internal"} {
		shows("forbidden", "secret", "kubernetes-example-"+hidden)
	}
}
