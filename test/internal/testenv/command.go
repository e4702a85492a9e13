package testenv

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// commandTimeout ends a command that hangs, such as a watch.
const commandTimeout = 5 * time.Minute

// Cmd is a command that is yet to run, in the root of the repository.
type Cmd struct {
	path      string
	args, env []string
	stdin     string
}

// Result is what a command did.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Command returns a command that knows no cluster.
func Command(path string, args ...string) Cmd {
	return Cmd{path: path, args: args, env: []string{"KUBECONFIG=" + os.DevNull, "KUBERNETES_SERVICE_HOST="}}
}

// Command returns a command that finds the sandbox through KUBECONFIG, and its programs on PATH.
func (e *Env) Command(path string, args ...string) Cmd {
	return Command(path, args...).Env("KUBECONFIG="+e.Kubeconfig, "KUBECACHEDIR="+e.dir.Path("kubectl-cache"), "KUBERC=off",
		"PATH="+e.dir.Path("bin")+string(filepath.ListSeparator)+os.Getenv("PATH"))
}

// KubectlCmd returns a command for the sandbox's kubectl.
func (e *Env) KubectlCmd(args ...string) Cmd { return e.Command(e.dir.Bin("kubectl"), args...) }

// ChandlerCmd returns a command for chandler.
func (e *Env) ChandlerCmd(args ...string) Cmd { return e.Command(e.dir.Bin("chandler"), args...) }

// Kubectl runs kubectl, which must succeed, and returns its standard output.
func (e *Env) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return e.KubectlCmd(args...).OK(t)
}

// Chandler runs chandler, which must succeed, and returns its standard output.
func (e *Env) Chandler(t testing.TB, args ...string) string {
	t.Helper()
	return e.ChandlerCmd(args...).OK(t)
}

// Stdin returns the command with a standard input.
func (c Cmd) Stdin(text string) Cmd {
	c.stdin = text
	return c
}

// Env returns the command with more variables, each as NAME=VALUE.
func (c Cmd) Env(variables ...string) Cmd {
	c.env = slices.Concat(c.env, variables)
	return c
}

// Exec returns the command for the caller to start. It is killed when ctx ends.
func (c Cmd) Exec(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.path, c.args...)
	cmd.Dir, cmd.WaitDelay = repoRoot(), 10*time.Second
	cmd.Env = append(cmd.Environ(), c.env...)
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	return cmd
}

// Run runs the command, whatever its exit code. It may be called while a test cleans up.
func (c Cmd) Run(t testing.TB) Result {
	t.Helper()
	noteInputs()
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := c.Exec(ctx)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if exit := new(exec.ExitError); ctx.Err() != nil || (err != nil && !errors.As(err, &exit)) {
		t.Fatalf("%s: %v\n%s%s", c, errors.Join(ctx.Err(), err), &stdout, &stderr)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// OK runs a command that must succeed, and returns its standard output.
func (c Cmd) OK(t testing.TB) string {
	t.Helper()
	result := c.Run(t)
	if result.Code != 0 {
		t.Fatalf("%s: exit code %d\n%s%s", c, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Fails runs a command that must fail, and returns its standard error.
func (c Cmd) Fails(t testing.TB) string {
	t.Helper()
	result := c.Run(t)
	if result.Code == 0 {
		t.Fatalf("%s: succeeded, and should have failed\n%s%s", c, result.Stdout, result.Stderr)
	}
	return result.Stderr
}

func (c Cmd) String() string { return filepath.Base(c.path) + " " + strings.Join(c.args, " ") }
