package node

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/ociarchive"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func registryImage(t *testing.T) v1.Image {
	t.Helper()
	path := filepath.Join(t.TempDir(), "registry")
	testenv.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", path, "./test/internal/registry").Env("CGO_ENABLED=0").OK(t)
	program, err := os.ReadFile(path)
	must(t, err)
	layer, err := ociarchive.Layer(ociarchive.File("registry", 0o755, program))
	must(t, err)
	image, err := ociarchive.Image(v1.Config{Entrypoint: []string{"/registry"}}, layer)
	must(t, err)
	return image
}

func registryPod(name, image string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, labels: {app: %[1]s}}, spec: {
  volumes: [{name: tls, secret: {secretName: tls}}],
  containers: [{name: main, image: "%[2]s", volumeMounts: [{name: tls, mountPath: /tls}], readinessProbe: {httpGet: {path: /v2/, port: 5000}, periodSeconds: 1}}]}}`, name, image)
}

// TestARegistryInAPod has a real server on the node, and reaches it in every way that there is.
func TestARegistryInAPod(t *testing.T) {
	t.Parallel()
	image, archive := registryImage(t), filepath.Join(t.TempDir(), "registry.tar")
	file, err := os.Create(archive)
	must(t, err)
	must(t, errors.Join(ociarchive.Write(file, image, "localhost/registry:test"), file.Close()))
	env := testenv.Start(t, testenv.Options{
		Images:  append(testenv.StandIns(t), archive),
		Without: []string{"server", "controller", "console", "flux", "victoria-metrics"},
	})
	ns := env.Namespace(t)
	env.DescribeOnFailure(t, ns)

	host := "registry." + ns + ".svc"
	cert, key, err := certutil.GenerateSelfSignedCertKey(host, nil, nil)
	must(t, err)
	metered.Create(t, env, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "tls"}, Data: map[string][]byte{"tls.crt": cert, "tls.key": key}})
	env.Apply(t, ns, registryPod("registry", "localhost/registry:test")+`
---
{apiVersion: v1, kind: Service, metadata: {name: registry}, spec: {selector: {app: registry},
  ports: [{name: https, port: 443, targetPort: 5443}, {name: http, port: 5000}]}}`)
	testenv.Pod{Env: env, Namespace: ns, Name: "registry"}.WaitReady(t).WaitLog(t, "listening")

	t.Run("pull", func(t *testing.T) { pullFrom(t, env, ns, host, cert, image) })
	t.Run("load balancers", func(t *testing.T) { balanceLoad(t, env, ns) })
	t.Run("port-forward", func(t *testing.T) {
		cmd := env.KubectlCmd("port-forward", "-n", ns, "service/registry", "--address=127.0.0.1", ":5000").Exec(t.Context())
		output, err := cmd.StdoutPipe()
		must(t, errors.Join(err, cmd.Start()))
		t.Cleanup(func() { _ = cmd.Wait() })
		line, err := bufio.NewReader(output).ReadString('\n')
		must(t, err)
		must(t, answers(regexp.MustCompile(`127\S+`).FindString(line)))
	})
	t.Run("crashes", func(t *testing.T) { returnAfterCrashes(t, env, ns) })
}

// returnAfterCrashes kills the node, and then the kubelet inside it. Each ends every container, and each time the pods return.
func returnAfterCrashes(t *testing.T, env *testenv.Env, ns string) {
	for _, victim := range []string{"node", "kubelet"} {
		pid := env.PID(t, "node")
		all := descendants(t, pid)
		if victim == "kubelet" {
			pid = all[slices.IndexFunc(all, func(pid int) bool { return status(pid, "Name") == victim })]
		}
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		waitEnded(t, all)
		env.WaitReady(t, "node")
		testenv.Eventually(t, func() error {
			response, err := env.HTTP().Get("http://registry." + ns + ".svc:5000/v2/")
			if err == nil && response.StatusCode != http.StatusOK {
				err = errors.New(response.Status)
			}
			if response != nil {
				_ = response.Body.Close()
			}
			return err
		})
	}
	if log := env.Log(t, "node"); !strings.Contains(log, "kubelet ended (killed)") {
		t.Errorf("the node's log does not say why it ended:\n%s", log)
	}
	wantNoMounts(t, env)
	all := descendants(t, env.Process.Pid)
	_ = env.Signal(syscall.SIGKILL)
	waitEnded(t, all)
}

func answers(address string) error {
	_, err := metered.Get("http://" + address + "/v2/")
	return err
}

func pullFrom(t *testing.T, env *testenv.Env, ns, host string, cert []byte, image v1.Image) {
	// With a layer of its own, it is an image that the node does not have.
	layer, err := ociarchive.Layer(ociarchive.File("pulled", 0o644, nil))
	must(t, err)
	image, err = mutate.AppendLayers(image, layer)
	must(t, err)
	reference, err := name.ParseReference(host+":5000/team/app:1", name.Insecure)
	must(t, err)
	testenv.Eventually(t, func() error { return remote.Write(reference, image, remote.WithTransport(env.HTTP().Transport)) })

	t.Log("a registry's certificate is checked")
	env.Apply(t, ns, registryPod("untrusted", host+"/team/app:1"))
	waitSays(t, env.KubectlCmd("events", "-n", ns, "--for", "pod/untrusted"), "unknown authority")

	t.Log("with its authority on file, it serves under its own name, and as a mirror of another's")
	for registry, settings := range map[string]string{host: `ca = "ca.crt"`, "upstream.invalid": fmt.Sprintf("[host.\"https://%s\"]\nca = \"ca.crt\"", host)} {
		dir := filepath.Join(layout.Dir(env.Dir).Registries(), registry)
		must(t, os.Mkdir(dir, 0o755))
		must(t, errors.Join(os.WriteFile(filepath.Join(dir, "ca.crt"), cert, 0o644), os.WriteFile(filepath.Join(dir, "hosts.toml"), []byte(settings), 0o644)))
	}
	for pod, registry := range map[string]string{"direct": host, "mirrored": "upstream.invalid"} {
		env.Apply(t, ns, registryPod(pod, registry+"/team/app:1"))
		testenv.Pod{Env: env, Namespace: ns, Name: pod}.WaitReady(t)
	}
	waitSays(t, env.KubectlCmd("events", "-n", ns, "--for", "pod/mirrored"), "Successfully pulled")

	t.Log("any other registry is out of reach, and the pod is told why")
	env.Apply(t, ns, registryPod("outside", "registry.invalid/team/app:1"))
	waitSays(t, env.KubectlCmd("events", "-n", ns, "--for", "pod/outside"), "the sandbox is --offline")
}

func balanceLoad(t *testing.T, env *testenv.Env, ns string) {
	// apply returns the address of a load balancer, once its status has as many ports as its spec.
	apply := func(name, spec string) (ingress corev1.LoadBalancerIngress) {
		t.Helper()
		env.Apply(t, ns, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: LoadBalancer, selector: {app: registry}, %s}}`, name, spec))
		testenv.Eventually(t, func() error {
			var service corev1.Service
			must(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: ns, Name: name}, &service))
			all := service.Status.LoadBalancer.Ingress
			if len(all) != 1 || len(all[0].Ports) != len(service.Spec.Ports) {
				return fmt.Errorf("%s has the addresses %v", name, all)
			}
			ingress = all[0]
			return nil
		})
		return ingress
	}
	waitAnswers := func(address string, want bool) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if err := answers(address); (err == nil) != want {
				return fmt.Errorf("%s answers: want %t, got %w", address, want, err)
			}
			return nil
		})
	}
	const web = "{name: web, port: 18080, targetPort: 5000}"

	t.Log("two Services have one port, each at a loopback address of its own")
	first, second := apply("first", "ports: ["+web+"]"), apply("second", "ports: ["+web+"]")
	if first.IP == second.IP || !net.ParseIP(first.IP).IsLoopback() || !net.ParseIP(second.IP).IsLoopback() {
		t.Fatalf("their addresses are %s and %s", first.IP, second.IP)
	}
	waitAnswers(first.IP+":18080", true)
	waitAnswers(second.IP+":18080", true)

	t.Log("a port that is taken moves, and UDP is refused; the status says both")
	squatter, err := net.Listen("tcp", first.IP+":8181")
	must(t, err)
	defer squatter.Close()
	more := apply("first", "ports: ["+web+", {name: taken, port: 8181, targetPort: 5000}, {name: udp, port: 53, protocol: UDP}]")
	if more.IP != first.IP || more.Ports[1].Port != 18181 || more.Ports[2].Error == nil {
		t.Fatalf("got %s", more.String())
	}
	waitAnswers(first.IP+":18181", true)

	t.Log("source ranges hold")
	apply("second", "ports: ["+web+"], loadBalancerSourceRanges: [192.0.2.0/24]")
	waitAnswers(second.IP+":18080", false)
	apply("second", "ports: ["+web+"], loadBalancerSourceRanges: [192.0.2.0/24, 127.0.0.0/8]")
	waitAnswers(second.IP+":18080", true)

	t.Log("a deleted Service frees its port")
	env.Kubectl(t, "delete", "-n", ns, "service/second")
	testenv.Eventually(t, func() error {
		listener, err := net.Listen("tcp", second.IP+":18080")
		if err != nil {
			return err
		}
		return listener.Close()
	})
}
