// Package testenv runs tests and benchmarks against a real sandbox, started from the real binary.
//
// CHANDLER_FLUX_BIN and CHANDLER_KUBE_BIN are passed on as --flux-bin and --kube-bin.
// With CHANDLER_KEEP=1 the sandbox's directory is left behind. Under "go test -race", chandler is built with the
// race detector too, and a race in any of its processes fails the tests.
package testenv

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/process"
)

// Options configures a sandbox. The zero value runs everything.
type Options struct {
	// Without names components to leave out.
	Without []string
	// Args holds extra flags for components.
	Args map[string][]string
	// Replicas above 1 adds "server-2" behind the one Service, and "controller-2" with leader election.
	Replicas int
	// Nodes is the number of simulated nodes.
	Nodes int
	// Images, if there are any, has a real node run the pods, offline and with these images. See StandIns.
	Images []string
	// Demo adds the demonstration's data.
	Demo bool
	// Flags are further flags for "chandler sandbox".
	Flags []string
	// Dir is a directory to use and keep, in place of a temporary one.
	Dir string
	// Wrapper is a command that runs chandler in its own place, given the arguments for it.
	Wrapper []string

	// binary, if set, runs in place of the current build.
	binary string
}

// Env is a running sandbox.
type Env struct {
	// Dir is the sandbox's directory.
	Dir string
	// Binary is the path of chandler.
	Binary string
	// Kubeconfig is the path of the administrator's kubeconfig, whose namespace is tenant-root.
	Kubeconfig string
	// Config and Client are the administrator's, without a rate limit.
	Config *rest.Config
	Client client.WithWatch
	// RealFlux is true when Flux's own controllers run in place of the stand-in.
	RealFlux bool
	// Process is the sandbox's own process.
	Process *os.Process

	dir       layout.Dir
	temporary bool
	endpoints layout.Endpoints
	prober    *layout.Prober
	group     *process.Group
	wait      func() error
}

// Main runs a package's tests against one sandbox, which it stores in *env, and returns the exit code.
// It starts none when no test or benchmark is to run.
func Main(m *testing.M, env **Env, options Options) int {
	if !anyToRun(m) {
		return m.Run()
	}
	e, err := start(options)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer e.close()
	*env = e
	code := m.Run()
	if code != 0 {
		fmt.Print(e.logTails())
	}
	if err := races(); err != nil {
		fmt.Println(err)
		return 1
	}
	return code
}

// Start runs a sandbox until the end of one test.
func Start(t testing.TB, options Options) *Env {
	t.Helper()
	noteInputs()
	e, err := start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(e.logTails())
		}
		e.close()
		if err := races(); err != nil {
			t.Error(err)
		}
	})
	return e
}

func start(options Options) (_ *Env, err error) {
	e := &Env{Dir: options.Dir, Binary: options.binary, temporary: options.Dir == "", RealFlux: os.Getenv(fluxBinVariable) != ""}
	if e.Binary == "" {
		if e.Binary, err = buildBinary(); err != nil {
			return nil, err
		}
	}
	if e.temporary {
		if e.Dir, err = os.MkdirTemp("", "chandler-test-"); err != nil {
			return nil, err
		}
	}
	e.dir = layout.Dir(e.Dir)
	e.Kubeconfig = e.dir.Kubeconfig()
	// The group ends the sandbox even when the tests time out or are killed.
	if e.group, err = process.NewGroup(); err != nil {
		return nil, err
	}
	if err = e.launch(options); err == nil {
		err = e.connect()
	}
	if err != nil {
		e.close()
		return nil, fmt.Errorf("starting a sandbox: %w", err)
	}
	return e, nil
}

func (o Options) arguments(dir string) []string {
	// A test's data need not survive a power cut.
	args := []string{"sandbox", "--dir", dir, "--arg", layout.Etcd + "=--unsafe-no-fsync",
		"--flux-bin", os.Getenv(fluxBinVariable), "--kube-bin", os.Getenv(kubeBinVariable),
		"--without", strings.Join(o.Without, ","), fmt.Sprintf("--demo=%t", o.Demo), fmt.Sprint("--replicas=", max(1, o.Replicas))}
	if o.Nodes > 0 {
		args = append(args, fmt.Sprint("--nodes=", o.Nodes))
	}
	for _, image := range o.Images {
		args = append(args, "--containers", "--offline", "--images", image)
	}
	for component, flags := range o.Args {
		for _, flag := range flags {
			args = append(args, "--arg", component+"="+flag)
		}
	}
	return append(args, o.Flags...)
}

// launch starts the sandbox and returns once it is ready.
func (e *Env) launch(options Options) error {
	output, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	command := append(slices.Clone(options.Wrapper), options.arguments(e.Dir)...)
	if options.Wrapper == nil {
		command = slices.Insert(command, 0, e.Binary)
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = writer, writer
	if err := errors.Join(e.group.Start(cmd), writer.Close()); err != nil {
		return err
	}
	e.Process, e.wait = cmd.Process, sync.OnceValue(cmd.Wait)
	var said strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		line := lines.Text()
		if line == layout.ReadyLine {
			go func() { _, _ = io.Copy(io.Discard, output); _ = output.Close() }()
			return nil
		}
		if strings.HasPrefix(line, "building ") {
			fmt.Fprintln(os.Stderr, line)
		}
		said.WriteString(line + "\n")
	}
	return errors.Join(e.wait(), output.Close(), errors.New(said.String()))
}

// Signal sends the sandbox's own process a signal, waits for it to end, and returns the error of its exit.
func (e *Env) Signal(signal os.Signal) error {
	_ = e.Process.Signal(signal) // it may have ended already
	return e.wait()
}

func (e *Env) close() {
	if e.Process != nil {
		if e.temporary { // nothing is worth a graceful stop
			_ = e.Signal(syscall.SIGKILL)
		}
		_ = e.Signal(syscall.SIGTERM)
	}
	e.group.Close()
	if !e.temporary {
		return
	}
	if os.Getenv("CHANDLER_KEEP") == "1" {
		fmt.Fprintln(os.Stderr, "kept", e.Dir)
		return
	}
	// The lock is free once the components have been killed.
	ctx, cancel := context.WithTimeout(context.Background(), DefaultTimeout)
	defer cancel()
	if lock, err := process.Lock(ctx, e.dir.LockFile(), nil); err == nil {
		_ = lock.Close()
	}
	_ = exec.CommandContext(ctx, e.Binary, "sandbox", "remove", "--dir", e.Dir).Run() // for the files of containers
	_ = os.RemoveAll(e.Dir)
}

func (e *Env) logTails() string {
	var b strings.Builder
	for _, name := range []string{layout.APIServer, layout.Node, layout.Kubelet, layout.Flux, layout.Controller, layout.Server, layout.Backup, layout.Console} {
		if _, err := os.Stat(e.dir.Log(name)); err == nil {
			fmt.Fprintf(&b, "--- end of the log of %s (CHANDLER_KEEP=1 keeps all logs)\n", name)
			for line := range strings.Lines(e.dir.LogTail(name, 10)) {
				fmt.Fprintf(&b, "%.400s\n", strings.TrimSpace(line))
			}
		}
	}
	return b.String()
}
