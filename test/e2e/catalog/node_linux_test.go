package catalog

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/testenv"
	"github.com/chandler-io/chandler/internal/testenv/apps"
)

// nobody is the user that servers run as when the tests run as root.
const nobody = 65534

// node runs an application's pods as local processes, since no container runs on a simulated node.
// Volumes become directories, each pod gets a loopback address, and DNS names are replaced by those.
type node struct {
	t    *testing.T
	app  apps.App
	dir  string
	path string
	// crash ends a server at once, with its children.
	crash syscall.Signal

	subnet           string
	addresses, ports map[string]string
}

func newNode(t *testing.T, app apps.App, program string, crash syscall.Signal) *node {
	// The parent of t.TempDir is closed to other users.
	dir, err := os.MkdirTemp("", "node-")
	n := &node{
		t: t, app: app, dir: dir, crash: crash, path: filepath.Dir(program) + ":" + os.Getenv("PATH"),
		subnet: fmt.Sprintf("127.%d.%d.", 200+rand.IntN(50), rand.IntN(256)), addresses: map[string]string{}, ports: map[string]string{},
	}
	n.must(err)
	n.mkdir(dir)
	t.Cleanup(func() {
		logs, _ := filepath.Glob(filepath.Join(dir, "*.log"))
		for _, log := range logs {
			if text, _ := os.ReadFile(log); t.Failed() {
				t.Logf("%s:\n%s", filepath.Base(log), text[max(0, len(text)-2000):])
			}
		}
		_ = os.RemoveAll(dir)
	})
	return n
}

func (n *node) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func (n *node) get(name string, obj client.Object) {
	n.t.Helper()
	testenv.Eventually(n.t, func() error {
		return env.Client.Get(n.t.Context(), client.ObjectKey{Namespace: n.app.Namespace, Name: name}, obj)
	})
}

func (n *node) mkdir(path string) {
	n.must(os.MkdirAll(path, 0o755))
	if os.Geteuid() == 0 {
		n.must(os.Chown(path, nobody, nobody))
	}
}

func (n *node) address(pod string) string {
	if n.addresses[pod] == "" {
		n.addresses[pod] = fmt.Sprint(n.subnet, len(n.addresses)+1)
	}
	return n.addresses[pod]
}

// port returns the free port that stands for one of the chart's.
func (n *node) port(port string) string {
	if n.ports[port] == "" {
		listener, err := net.Listen("tcp", n.subnet+"1:0")
		n.must(err)
		_, n.ports[port], _ = net.SplitHostPort(listener.Addr().String())
		n.must(listener.Close())
	}
	return n.ports[port]
}

// resolve returns the address of the pod behind a DNS name, going by the real Services.
func (n *node) resolve(host string) string {
	n.t.Helper()
	var service corev1.Service
	name, domain, ofPod := strings.Cut(strings.TrimSuffix(host, "."+n.app.Namespace+".svc"), ".")
	if ofPod {
		var pod corev1.Pod
		n.get(name, &pod)
		if n.get(domain, &service); pod.Spec.Subdomain != domain || service.Spec.ClusterIP != corev1.ClusterIPNone {
			n.t.Fatalf("%s would not resolve", host)
		}
		return n.address(name)
	}
	n.get(name, &service)
	var pods corev1.PodList
	n.must(env.Client.List(n.t.Context(), &pods, client.InNamespace(n.app.Namespace), client.MatchingLabels(service.Spec.Selector)))
	if len(pods.Items) == 0 {
		n.t.Fatalf("Service %s selects no pod", name)
	}
	return n.address(pods.Items[0].Name)
}

// resolveList resolves a file of DNS names, and returns any other as it is.
func (n *node) resolveList(text string) string {
	if !strings.HasPrefix(text, n.app.Release()) {
		return text
	}
	var addresses strings.Builder
	for host := range strings.FieldsSeq(text) {
		fmt.Fprintln(&addresses, n.resolve(host))
	}
	return addresses.String()
}

// pod is a running pod.
type pod struct {
	*node
	spec corev1.Pod
	// mounts maps mount paths to directories.
	mounts map[string]string
	env    []string
	// stop crashes the pod. Its claim keeps its content.
	stop func()
}

// start runs a pod, and restarts its process as the kubelet would, until it is stopped.
func (n *node) start(suffix string) *pod {
	n.t.Helper()
	p := &pod{node: n, mounts: map[string]string{}}
	n.get(n.app.Release()+"-"+suffix, &p.spec)
	n.must(os.RemoveAll(filepath.Join(n.dir, p.spec.Name)))
	p.mount()
	p.setEnv()
	log, err := os.OpenFile(filepath.Join(n.dir, suffix+".log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	n.must(err)

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer log.Close()
		for ctx.Err() == nil {
			cmd := p.command(ctx, p.spec.Spec.Containers[0].Command...)
			cmd.Stdout, cmd.Stderr = log, log
			cmd.Cancel = func() error { return cmd.Process.Signal(n.crash) }
			fmt.Fprintln(log, "exit:", cmd.Run())
			if cmd.Process != nil {
				_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			}
			time.Sleep(200 * time.Millisecond)
		}
	}()
	p.stop = func() { cancel(); <-done }
	n.t.Cleanup(p.stop)
	return p
}

// mount makes the pod's volumes, and brings their files up to date.
func (p *pod) mount() {
	dirs := map[string]string{}
	for _, volume := range p.spec.Spec.Volumes {
		dir, files := filepath.Join(p.dir, p.spec.Name, volume.Name), map[string][]byte{}
		switch {
		case volume.PersistentVolumeClaim != nil:
			dir = filepath.Join(p.dir, volume.PersistentVolumeClaim.ClaimName)
		case volume.Secret != nil:
			var secret corev1.Secret
			p.get(volume.Secret.SecretName, &secret)
			files = secret.Data
		case volume.ConfigMap != nil:
			var configMap corev1.ConfigMap
			p.get(volume.ConfigMap.Name, &configMap)
			for name, text := range configMap.Data {
				files[name] = []byte(p.resolveList(text))
			}
		}
		p.mkdir(dir)
		for name, content := range files {
			p.must(os.WriteFile(filepath.Join(dir, ".next"), content, 0o644))
			p.must(os.Rename(filepath.Join(dir, ".next"), filepath.Join(dir, name)))
		}
		dirs[volume.Name] = dir
	}
	for _, mount := range p.spec.Spec.Containers[0].VolumeMounts {
		p.mounts[mount.MountPath] = dirs[mount.Name]
	}
}

// loseVolume empties the claim of a stopped pod.
func (p *pod) loseVolume() { p.must(os.RemoveAll(filepath.Join(p.dir, "data-"+p.spec.Name))) }

func (p *pod) localPath(path string) string {
	for mount, dir := range p.mounts {
		if rest, ok := strings.CutPrefix(path+"/", mount+"/"); ok {
			return filepath.Join(dir, rest)
		}
	}
	return path
}

func (p *pod) setEnv() {
	p.env = []string{"PATH=" + p.path}
	for _, variable := range p.spec.Spec.Containers[0].Env {
		words := strings.Fields(strings.ReplaceAll(variable.Value, "$(POD_NAME)", p.spec.Name))
		if variable.Name == "LISTEN_ADDRESS" {
			words = []string{p.address(p.spec.Name)}
		}
		for i, word := range words {
			switch {
			case strings.HasSuffix(variable.Name, "PORT"):
				words[i] = p.port(word)
			case strings.HasPrefix(word, p.app.Release()):
				words[i] = p.resolve(word)
			default:
				words[i] = p.localPath(word)
			}
		}
		p.env = append(p.env, variable.Name+"="+strings.Join(words, " "))
	}
}

// command returns a command that runs as if inside the pod.
func (p *pod) command(ctx context.Context, args ...string) *exec.Cmd {
	local := []string{"-c", `exec "$@"`, "sh"}
	for _, arg := range args {
		local = append(local, p.localPath(arg))
	}
	cmd := exec.CommandContext(ctx, "sh", local...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, p.env, 10*time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: p.crash}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// probe runs one of the pod's exec probes.
func (p *pod) probe(probe *corev1.Probe) error {
	_, err := output(p.command(p.t.Context(), probe.Exec.Command...))
	return err
}

func (p *pod) waitReady() {
	p.t.Helper()
	testenv.Eventually(p.t, func() error { return p.probe(p.spec.Spec.Containers[0].ReadinessProbe) })
}

// waitLog waits until the log of the pod with this suffix holds a text.
func (n *node) waitLog(suffix, text string) {
	n.t.Helper()
	testenv.Eventually(n.t, func() error {
		if log, _ := os.ReadFile(filepath.Join(n.dir, suffix+".log")); !strings.Contains(string(log), text) {
			return fmt.Errorf("%s has not logged %q", suffix, text)
		}
		return nil
	})
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}
