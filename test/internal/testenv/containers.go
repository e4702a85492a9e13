package testenv

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/node"
	"github.com/chandler-io/chandler/internal/sandbox/tunnel"
	"github.com/chandler-io/chandler/test/need"
)

// StandIns returns the paths of stand-in images, for Options.Images. It skips the test unless
// "make images" has built them, and the machine can run containers.
func StandIns(t testing.TB, names ...string) (paths []string) {
	t.Helper()
	if err := node.Check(os.TempDir()); err != nil {
		need.Missing(t, "a real node, and "+err.Error())
	}
	for _, name := range names {
		path := RepoPath("bin", "images", name+".tar")
		if _, err := os.Stat(path); err != nil {
			need.Missing(t, "the image that `make images KINDS="+name+"` builds")
		}
		paths = append(paths, path)
	}
	return paths
}

// SharedNode is a sandbox with a real node for a package's tests, which the first of them to need it starts.
type SharedNode struct {
	// StandIns names its images.
	StandIns []string
	// Build, if set, returns the archive of one more.
	Build func(testing.TB) string

	once sync.Once
	env  *Env
	err  error
}

// Get returns the sandbox, or skips the test as StandIns does.
func (s *SharedNode) Get(t testing.TB) *Env {
	t.Helper()
	images := StandIns(t, s.StandIns...)
	s.once.Do(func() {
		s.err = errors.New("an image for the node could not be built") // if Build ends its test
		if s.Build != nil {
			images = append(images, s.Build(t))
		}
		s.env, s.err = start(Options{Images: images, Without: []string{layout.Console}})
	})
	must(t, s.err)
	return s.env
}

// Close ends the sandbox, if it was started. It passes on the exit code of the tests.
func (s *SharedNode) Close(code int) int {
	if s.env == nil {
		return code
	}
	if code != 0 {
		fmt.Print(s.env.logTails())
	}
	s.env.close()
	return code
}

// Dial connects to a pod or a Service, by address or by a name such as NAME.NAMESPACE.svc.
func (e *Env) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	proxy, err := url.Parse(e.URL(layout.Proxy))
	if err != nil {
		return nil, err
	}
	return tunnel.ThroughURL(proxy)(ctx, network, address)
}

// HTTP returns a client that makes each request on a new connection from Dial.
func (e *Env) HTTP() *http.Client {
	return &http.Client{Timeout: DefaultTimeout, Transport: &http.Transport{DialContext: e.Dial, DisableKeepAlives: true}}
}

// Pod names a pod on the real node. Its methods act as the administrator.
type Pod struct {
	Env             *Env
	Namespace, Name string
}

// RunPod starts a pod that waits, as user 999 under the restricted standard, for commands to be run in it.
// If claim is not empty, it is mounted at /data.
func (e *Env) RunPod(t testing.TB, namespace, name, image, claim string) Pod {
	t.Helper()
	volume := "emptyDir: {}"
	if claim != "" {
		volume = "persistentVolumeClaim: {claimName: " + claim + "}"
	}
	e.Apply(t, namespace, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsNonRoot: true, runAsUser: 999, runAsGroup: 999, fsGroup: 999, seccompProfile: {type: RuntimeDefault}}
  volumes: [{name: data, %s}]
  containers:
  - name: main
    image: %s
    command: [sleep, infinity]
    resources: {limits: {cpu: 1m, memory: 16Mi}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /data}]`, name, volume, image))
	return Pod{e, namespace, name}.WaitReady(t)
}

// Get reads the pod, once it exists.
func (p Pod) Get(t testing.TB) *corev1.Pod {
	t.Helper()
	return p.Wait(t, "there", func(*corev1.Pod) bool { return true })
}

// Wait waits until the pod is as check wants it, which state puts in words.
func (p Pod) Wait(t testing.TB, state string, check func(*corev1.Pod) bool) (pod *corev1.Pod) {
	t.Helper()
	Eventually(t, func() error {
		pod = &corev1.Pod{}
		err := p.Env.Client.Get(t.Context(), client.ObjectKey{Namespace: p.Namespace, Name: p.Name}, pod)
		if err == nil && !check(pod) {
			return fmt.Errorf("pod %s is not %s: %s", p.Name, state, pod.Status.String())
		}
		return err
	})
	return pod
}

// WaitReplaced waits until another pod has the name of the one with this UID.
func (p Pod) WaitReplaced(t testing.TB, old types.UID) {
	t.Helper()
	p.Wait(t, "replaced", func(pod *corev1.Pod) bool { return pod.UID != old })
}

// WaitReady waits until the pod is ready and not on its way out.
func (p Pod) WaitReady(t testing.TB) Pod {
	t.Helper()
	p.Wait(t, "ready", func(pod *corev1.Pod) bool {
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodReady {
				return c.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil
			}
		}
		return false
	})
	return p
}

// Exec runs a command in the pod's first container, and returns its output without the space around it.
func (p Pod) Exec(t testing.TB, command ...string) (string, error) {
	t.Helper()
	result := p.Env.KubectlCmd(append([]string{"exec", "-n", p.Namespace, p.Name, "--"}, command...)...).Run(t)
	if result.Code != 0 {
		return "", fmt.Errorf("exit code %d: %s%s", result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout), nil
}

// WaitLog waits until the pod's container, or the one before it, has logged a text.
func (p Pod) WaitLog(t testing.TB, text string) {
	t.Helper()
	Eventually(t, func() error {
		var logs string
		for _, previous := range []string{"--previous=true", "--previous=false"} {
			if logs = p.Env.KubectlCmd("logs", "-n", p.Namespace, p.Name, previous).Run(t).Stdout; strings.Contains(logs, text) {
				return nil
			}
		}
		return fmt.Errorf("%s has not logged %q:\n%s", p.Name, text, logs)
	})
}

// Crash ends the pod's first container with SIGKILL, which nothing inside the container could send to its first process.
func (p Pod) Crash(t testing.TB) {
	t.Helper()
	p.kill(p.Get(t).Status.ContainerStatuses[0]).OK(t)
}

// CrashAll is Crash for each of the pod's containers that runs.
func (p Pod) CrashAll(t testing.TB) {
	t.Helper()
	for _, container := range p.Get(t).Status.ContainerStatuses {
		if container.State.Running != nil {
			p.kill(container).OK(t)
		}
	}
}

func (p Pod) kill(container corev1.ContainerStatus) Cmd {
	id, dir := strings.TrimPrefix(container.ContainerID, "containerd://"), p.Env.dir.Path("data", layout.Node)
	return Command(dir+"/bin/ctr", "--address", dir+"/sockets/containerd.sock", "--namespace=k8s.io", "tasks", "kill", "--signal=SIGKILL", id)
}

// DescribeOnFailure has a test that fails show the state, the events and the logs of a namespace's pods.
func (e *Env) DescribeOnFailure(t testing.TB, namespace string) {
	t.Cleanup(func() {
		if !t.Failed() {
			return
		}
		kubectl := func(args ...string) string {
			return e.KubectlCmd(append(args, "-n", namespace)...).Run(t).Stdout
		}
		t.Log("\n" + kubectl("get", "pods,pvc", "-o", "wide") + kubectl("get", "events", "--field-selector=type=Warning"))
		for pod := range strings.FieldsSeq(kubectl("get", "pods", "-o", "name")) {
			t.Logf("%s:\n%s", pod, kubectl("logs", "--tail=25", "--all-containers", pod))
		}
	})
}
