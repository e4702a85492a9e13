package install

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

const enforce = "pod-security.kubernetes.io/enforce"

func TestAnExportForTheHostsNetwork(t *testing.T) {
	t.Parallel()
	export := func(values string) string {
		return chandler(t, "install", "--export", "--set=billing.dedicated.enabled=true", "--set="+values).OK(t)
	}
	if text := export("server.port=9443"); strings.Contains(text, "hostNetwork: true") || strings.Contains(text, "from-nodes") || strings.Contains(text, enforce+": privileged") {
		t.Error("a port alone has brought what the host's network needs")
	}

	text := export("server.hostNetwork=true,server.port=10260")
	pod := objectOf[appsv1.Deployment](t, text, "Deployment", "chandler-server").Spec.Template.Spec
	if !pod.HostNetwork || pod.DNSPolicy != corev1.DNSClusterFirstWithHostNet || pod.Containers[0].Ports[0].ContainerPort != 10260 {
		t.Errorf("the server's pod: %+v", pod)
	}
	wantText(t, strings.Join(pod.Containers[0].Args, " "), "--secure-port=10260 ")
	wantEqual(t, "the namespace's level", objectOf[corev1.Namespace](t, text, "Namespace", home).Labels[enforce], "privileged")

	policy := objectOf[networkingv1.NetworkPolicy](t, text, "NetworkPolicy", "chandler-usage-from-nodes").Spec
	stores := objectOf[appsv1.StatefulSet](t, text, "StatefulSet", "chandler-usage").Spec
	opens := labels.SelectorFromSet(policy.PodSelector.MatchLabels)
	// A store from before the password has only the labels of the StatefulSet's selector.
	if !opens.Matches(labels.Set(stores.Template.Labels)) || opens.Matches(labels.Set(stores.Selector.MatchLabels)) || len(policy.Ingress[0].From) > 0 {
		t.Errorf("the policy: %+v", policy)
	}
	text = export("server.hostNetwork=true,server.nodeCIDRs={10.0.0.0/16,fd00::/64}")
	from := objectOf[networkingv1.NetworkPolicy](t, text, "NetworkPolicy", "chandler-usage-from-nodes").Spec.Ingress[0].From
	if len(from) != 2 || from[1].IPBlock.CIDR != "fd00::/64" {
		t.Errorf("the policy admits %+v", from)
	}
}

func TestTheServerOnTheHostsNetwork(t *testing.T) {
	t.Parallel()
	env := bare(t)
	install := func(values string) testenv.Cmd { return env.ChandlerCmd("install", "--timeout=2m", "--set="+values) }
	env.Kubectl(t, "create", "namespace", home)

	step(t, "a level that forbids it is not overruled", func(t *testing.T) {
		env.Kubectl(t, "label", "namespace", home, enforce+"=baseline")
		wantText(t, install("server.hostNetwork=true").Fails(t), "server.hostNetwork: Pod Security level baseline", "kubectl label")
		env.Kubectl(t, "label", "namespace", home, enforce+"-")
	})
	step(t, "an upgrade ends although every node has the port taken", func(t *testing.T) {
		install("server.hostNetwork=true,server.port=10260,server.replicas=3,image=example.invalid/a").OK(t)
		wantEqual(t, "the namespace's level", field(t, env, `{.metadata.labels.pod-security\.kubernetes\.io/enforce}`, "namespace/"+home), "privileged")
		install("image=example.invalid/b").OK(t)
		testenv.Eventually(t, func() error {
			pods := field(t, env, "{range .items[*]}{.spec.containers[0].image}:{..hostPort}:{.status.phase} {end}", "pods", "--selector=app.kubernetes.io/component=server")
			return testenv.Lacking(pods, strings.Repeat("example.invalid/b:10260:Running ", 3))
		})
	})
	step(t, "ready pods on a real node are not enough", func(t *testing.T) {
		env.Kubectl(t, "patch", "node/node-1", "--subresource=status", "-p", `{"status":{"nodeInfo":{"kubeletVersion":"v1.37.2"}}}`)
		wantText(t, env.ChandlerCmd("install", "--timeout=40s").Fails(t), "the controller has not made APIService v1alpha1.billing.aenix.io", "logs deployment/chandler-controller")
	})
	step(t, "nothing is waited for that has no replicas", func(t *testing.T) {
		wantText(t, install("controller.replicas=0").OK(t), "no APIService until the controller is started")
		wantText(t, install("server.replicas=0").OK(t), "warning: with server.replicas=0")
	})
}

func TestInstallWaitsForTheAPIServices(t *testing.T) {
	t.Parallel()
	env := testenv.Start(t, testenv.Options{Without: []string{"console", "victoria-metrics"}})
	env.Stop(t, "server")
	wantText(t, env.ChandlerCmd("install", "--timeout=40s").Fails(t),
		"is unavailable", "firewall", "--set server.hostNetwork=true", "no namespace can be deleted")
	env.Chandler(t, "install", "--wait=false")

	env.Start(t, "server")
	wantText(t, env.Chandler(t, "install"), "waiting for the APIServices", "Chandler is installed")
	env.Kubectl(t, "get", "--raw", "/apis/apps.cozystack.io/v1alpha1/postgreses")
}
