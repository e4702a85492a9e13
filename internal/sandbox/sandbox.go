// Package sandbox runs the whole platform as processes on this machine: a real Kubernetes control plane
// with simulated nodes or a real one, VictoriaMetrics, Flux or a stand-in for it, and Chandler.
package sandbox

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/chandler-io/chandler/internal/install"
	"github.com/chandler-io/chandler/internal/sandbox/demo"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/node"
	"github.com/chandler-io/chandler/internal/sandbox/process"
	"github.com/chandler-io/chandler/internal/sandbox/toolchain"
)

const (
	systemNamespace = install.DefaultNamespace
	rootNamespace   = "tenant-root"
)

//go:embed kwok.yaml
var kwokConfig []byte

type sandbox struct {
	Options
	dir        layout.Dir
	group      *process.Group
	ports      *ports
	endpoints  layout.Endpoints
	components []*component
	prober     *layout.Prober
	// node is nil without Containers.
	node  *node.Node
	ready atomic.Bool
}

// Run starts a sandbox and keeps it running until ctx ends. It leaves no process behind.
func Run(ctx context.Context, options Options) error {
	if err := options.complete(); err != nil {
		return err
	}
	s := &sandbox{Options: options, dir: layout.Dir(options.Dir), endpoints: layout.Endpoints{}}
	lock, err := lockDirectory(ctx, s.dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	last, err := prepareDirectory(s.dir, s.Containers)
	if err != nil {
		return err
	}
	s.ports = newPorts(last.Ports)
	defer s.ports.release()
	if s.group, err = process.NewGroup(lock); err != nil {
		return err
	}
	defer s.group.Close()
	if err := s.configure(); err != nil {
		return err
	}
	if s.Containers {
		closeGateway, err := s.openGateway()
		if err != nil {
			return err
		}
		defer closeGateway()
	}
	defer s.shutDown()

	for _, step := range []func(context.Context) error{s.findPrograms, s.boot} {
		if err := step(ctx); ctx.Err() != nil {
			return nil // an interrupt is the way to stop a sandbox, at any time
		} else if err != nil {
			return err
		}
	}
	s.ready.Store(true)
	s.greet()
	<-ctx.Done()
	fmt.Fprintln(s.Progress, "stopping")
	return nil
}

// configure plans the components and writes the files that they start from.
func (s *sandbox) configure() error {
	s.components = s.plan()
	extra, err := s.extraArgs(s.components)
	if err := errors.Join(err, s.ports.err, ensurePKI(s.dir)); err != nil {
		return err
	}
	if s.prober, err = layout.NewProber(s.dir); err != nil {
		return err
	}
	admin := clientcmdapi.AuthInfo{ClientCertificate: s.pki("admin.crt"), ClientKey: s.pki("admin.key")}
	errs := []error{
		layout.WriteJSON(s.dir.Path(stateFile), newState(s.Containers, s.ports.taken)),
		layout.WriteJSON(s.dir.EndpointsFile(), s.endpoints),
		layout.WriteFile(s.dir.Path("config", "kwok.yaml"), kwokConfig),
		s.writeKubeconfig(s.dir.Kubeconfig(), s.userNamespace(), admin.DeepCopy()),
		s.writeKubeconfig(s.kubeconfigOf(system), "default", admin.DeepCopy()),
		os.MkdirAll(s.dir.Path("data", layout.SourceController), 0o700),
		os.MkdirAll(s.dir.Backups(), 0o700),
	}
	var names []string
	for _, c := range s.components {
		names = append(names, c.name)
	}
	if s.Containers {
		names = append(names, node.Services...)
	}
	for _, name := range names {
		errs = append(errs, s.dir.SetArgs(name, extra[name]), os.WriteFile(s.dir.Log(name), nil, 0o600))
	}
	return errors.Join(errs...)
}

// userNamespace is the namespace of the user's kubeconfig.
func (s *sandbox) userNamespace() string {
	if s.Bare {
		return "default"
	}
	return rootNamespace
}

// findPrograms gives each component the path of its program, and fills DIR/bin.
func (s *sandbox) findPrograms(ctx context.Context) error {
	builder := &toolchain.Builder{Group: s.group, Progress: s.Progress}
	find := func(name string) (string, error) {
		switch {
		case name == self:
			return s.dir.Bin(self), nil
		case name == helmController || name == layout.SourceController:
			return filepath.Join(s.FluxBin, name), nil
		case s.KubeBin != "" && hasProgram(s.KubeBin, name):
			return filepath.Join(s.KubeBin, name), nil
		}
		return builder.Program(ctx, name)
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	if err := errors.Join(placeProgram(executable, s.dir.Bin(self)), placeProgram(s.dir.Bin(self), s.dir.Bin("kubectl-chandler"))); err != nil {
		return err
	}
	for _, c := range s.components {
		if c.program, err = find(c.program); err != nil {
			return err
		}
	}
	if s.Containers {
		if err := s.placeNodePrograms(ctx, builder); err != nil {
			return err
		}
	}
	kubectl, err := find("kubectl")
	if err != nil {
		return err
	}
	return placeProgram(kubectl, s.dir.Bin("kubectl"))
}

// boot starts the components, each once those that it needs are ready.
func (s *sandbox) boot(ctx context.Context) error {
	s.start(layout.Etcd, layout.VictoriaMetrics, layout.Node)
	if err := s.awaitReady(ctx, layout.Etcd); err != nil {
		return err
	}
	s.start(layout.APIServer)
	if s.Containers {
		if err := s.loadImages(ctx); err != nil {
			return err
		}
	}
	if err := s.awaitReady(ctx, layout.APIServer); err != nil {
		return err
	}
	cluster, err := s.connect()
	if err != nil {
		return err
	}
	// The CRDs come first, because the garbage collector looks for new kinds only twice a minute.
	if err := cluster.populate(ctx); err != nil {
		return err
	}
	if err := errors.Join(s.balance(ctx, layout.Server, layout.Server), s.balance(ctx, layout.Controller, catalogPort)); err != nil {
		return err
	}
	rest := []string{layout.ControllerManager, layout.Scheduler, layout.KWOK, layout.Flux, layout.Controller, layout.Server, layout.Backup, layout.Console}
	s.start(rest...)
	if s.Containers {
		if err := cluster.awaitNode(ctx); err != nil {
			return err
		}
	}
	for _, role := range append(rest, layout.VictoriaMetrics) {
		if role == layout.Server && !s.runs(layout.Controller) {
			continue // it may be waiting for a certificate that nobody issues
		}
		if err := s.awaitReady(ctx, role); err != nil {
			return err
		}
	}
	if err := cluster.awaitPlatform(ctx); err != nil || !s.Demo {
		return err
	}
	fmt.Fprintln(s.Progress, "adding the demonstration's data")
	return demo.Seed(ctx, cluster.Config, s.endpoints[layout.VictoriaMetrics].URL)
}

// shutDown stops each component before those that it needs, which it would otherwise wait for.
func (s *sandbox) shutDown() {
	s.stop(layout.Console, layout.Backup, layout.Controller, layout.Server, layout.Flux, layout.KWOK, layout.Node, layout.Scheduler, layout.ControllerManager)
	s.stop(layout.APIServer, layout.VictoriaMetrics)
	s.stop(layout.Etcd)
}

func (s *sandbox) greet() {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\nIn another terminal:\n\n", layout.ReadyLine)
	fmt.Fprintf(&b, "  export KUBECONFIG=%s PATH=%s:\"$PATH\"\n", shellQuote(s.dir.Kubeconfig()), shellQuote(s.dir.Path("bin")))
	if s.runs(layout.Server) && s.runs(layout.Controller) {
		fmt.Fprintf(&b, "  echo '{apiVersion: %s/v1alpha1, kind: Postgres, metadata: {name: db}, spec: {}}' | kubectl apply -f -\n", s.AppsGroup)
		b.WriteString("  kubectl wait --for=condition=Ready --timeout=5m postgres/db\n  kubectl get apps,pods\n")
	} else {
		b.WriteString("  kubectl get nodes\n")
	}
	if link, err := os.ReadFile(s.dir.ConsoleURL()); err == nil {
		fmt.Fprintf(&b, "\nConsole: %s\n", strings.TrimSpace(string(link)))
	}
	pods := "Pods are simulated: no container runs."
	if s.Containers {
		pods = "Pods run in real containers, without CPU or memory limits."
	}
	fmt.Fprintf(&b, "\n%s Logs are in %s. Ctrl-C stops the sandbox.\n", pods, s.dir.Path("logs"))
	fmt.Fprint(s.Out, b.String())
}

func shellQuote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"
	if strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
