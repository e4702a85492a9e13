package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// URL returns the address of a component, or of "catalog", "controller-metrics" and the like.
func (e *Env) URL(name string) string {
	endpoint, ok := e.endpoints[name]
	if !ok {
		panic("the sandbox has no endpoint " + name)
	}
	return endpoint.URL
}

// ConsoleURL returns the link that signs in to the console.
func (e *Env) ConsoleURL(t testing.TB) string {
	t.Helper()
	link, err := os.ReadFile(e.dir.ConsoleURL())
	must(t, err)
	return strings.TrimSpace(string(link))
}

// Log returns all that a component has logged.
func (e *Env) Log(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(e.dir.Log(name))
	must(t, err)
	return string(text)
}

// PID returns the process id of a component, once it has one.
func (e *Env) PID(t testing.TB, name string) (pid int) {
	t.Helper()
	Eventually(t, func() (err error) {
		pid, err = e.dir.PID(name)
		return err
	})
	return pid
}

// RSS returns the resident memory of a component, in bytes.
func (e *Env) RSS(t testing.TB, name string) int64 {
	t.Helper()
	pid := strconv.Itoa(e.PID(t, name))
	if statm, err := os.ReadFile("/proc/" + pid + "/statm"); err == nil {
		pages, err := strconv.ParseInt(strings.Fields(string(statm))[1], 10, 64)
		must(t, err)
		return pages * int64(os.Getpagesize())
	}
	output, err := exec.Command("ps", "-o", "rss=", "-p", pid).Output()
	must(t, err)
	kib, err := strconv.ParseInt(strings.TrimSpace(string(output)), 10, 64)
	must(t, err)
	return kib << 10
}

// Kill ends a component with SIGKILL, and returns once it has been started again. It may not be ready yet.
func (e *Env) Kill(t testing.TB, name string) {
	t.Helper()
	old := e.PID(t, name)
	must(t, syscall.Kill(old, syscall.SIGKILL))
	Eventually(t, func() error {
		if pid, err := e.dir.PID(name); err != nil || pid == old {
			return fmt.Errorf("%s has not been restarted", name)
		}
		return nil
	})
}

// Stop ends a component with SIGTERM, and keeps it down until Start or the end of the test.
func (e *Env) Stop(t testing.TB, name string) {
	t.Helper()
	e.hold(t, name, syscall.SIGTERM)
}

// Crash is Stop with SIGKILL.
func (e *Env) Crash(t testing.TB, name string) {
	t.Helper()
	e.hold(t, name, syscall.SIGKILL)
}

func (e *Env) hold(t testing.TB, name string, signal syscall.Signal) {
	t.Helper()
	pid := e.PID(t, name)
	must(t, os.WriteFile(e.dir.HoldFile(name), nil, 0o600))
	t.Cleanup(func() {
		if _, err := os.Stat(e.dir.HoldFile(name)); err == nil {
			e.Start(t, name)
		}
	})
	must(t, syscall.Kill(pid, signal))
	Eventually(t, func() error {
		if _, err := e.dir.PID(name); err == nil {
			return fmt.Errorf("%s is still running", name)
		}
		return nil
	})
}

// Start lets a stopped component run again, and waits until it is ready.
func (e *Env) Start(t testing.TB, name string) {
	t.Helper()
	must(t, os.RemoveAll(e.dir.HoldFile(name)))
	e.WaitReady(t, name)
}

// SetArgs replaces the extra flags that a component gets at its next start.
func (e *Env) SetArgs(t testing.TB, name string, flags ...string) {
	t.Helper()
	must(t, e.dir.SetArgs(name, flags))
}

// Restart stops a component and starts it with these extra flags in place of its present ones.
func (e *Env) Restart(t testing.TB, name string, flags ...string) {
	t.Helper()
	e.Stop(t, name)
	e.SetArgs(t, name, flags...)
	e.Start(t, name)
}

// WaitReady waits until a component says that it is ready. An APIService may follow a moment later.
func (e *Env) WaitReady(t testing.TB, name string) {
	t.Helper()
	Eventually(t, func() error {
		if err := e.prober.Ready(context.Background(), e.endpoints[name]); err != nil {
			return fmt.Errorf("%s is not ready: %w\n%s", name, err, e.dir.LogTail(name, 10))
		}
		return nil
	})
}
