package sandbox

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

var components = []string{
	"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kwok", "victoria-metrics", "flux", "server", "controller", "backup", "console",
}

func pidsIn(t *testing.T, dir string) (pids []int) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "run", "*.pid"))
	must(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		must(t, err)
		pids = append(pids, pid)
	}
	return pids
}

// allEnded counts as ended a process that only waits for init to collect it.
func allEnded(pids []int) error {
	for _, pid := range pids {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ") {
			return fmt.Errorf("process %d still runs: %.60s", pid, stat)
		}
	}
	return nil
}

// TestALifeOfASandbox follows one directory through two runs, beside the package's own sandbox.
func TestALifeOfASandbox(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "my sandbox")
	first := testenv.Start(t, testenv.Options{Dir: dir})

	// "Ready" means that the catalog's kinds answer at once, and in tenant-root.
	first.KubectlCmd("apply", "-f", "-").Stdin(`{apiVersion: apps.cozystack.io/v1alpha1, kind: Postgres, metadata: {name: db}, spec: {}}`).OK(t)
	first.Kubectl(t, "wait", "--for=condition=Ready", "--timeout=2m", "postgres/db")
	uid := first.Kubectl(t, "get", "-n", "tenant-root", "postgres/db", "-o", "jsonpath={.metadata.uid}")
	for _, name := range components {
		first.PID(t, name)
		first.Log(t, name)
	}
	if link := first.ConsoleURL(t); !strings.HasPrefix(link, first.URL("console")) {
		t.Errorf("the console's link is %q", link)
	}
	for _, process := range []string{"server", "controller"} {
		who := first.Kubectl(t, "--kubeconfig", filepath.Join(dir, "config", process+".kubeconfig"), "auth", "whoami")
		if !strings.Contains(who, "system:serviceaccount:chandler-system:chandler-"+process) {
			t.Errorf("the %s acts as %s", process, who)
		}
	}
	wantOnlyLoopback(t, pidsIn(t, dir))
	if refusal := first.ChandlerCmd("sandbox", "--dir", dir).Fails(t); !strings.Contains(refusal, "another sandbox is running in "+dir) {
		t.Errorf("a second sandbox in the directory said: %s", refusal)
	}
	for _, name := range []string{"etcd", "kwok"} {
		first.Kill(t, name)
		first.WaitReady(t, name)
	}

	pids := pidsIn(t, dir)
	_ = first.Signal(syscall.SIGKILL)
	testenv.Eventually(t, func() error { return allEnded(pids) })

	// Someone takes two ports meanwhile, of which the cluster has one on record.
	for _, name := range []string{"server", "etcd"} {
		address, err := url.Parse(first.URL(name))
		must(t, err)
		testenv.Eventually(t, func() error {
			squatter, err := net.ListenPacket("udp", address.Host)
			if err == nil {
				t.Cleanup(func() { _ = squatter.Close() })
			}
			return err
		})
	}
	second := testenv.Start(t, testenv.Options{Dir: dir})
	if second.URL("server") == first.URL("server") || second.URL("kube-apiserver") != first.URL("kube-apiserver") {
		t.Errorf("want the server moved and kube-apiserver in place; they are at %s and %s", second.URL("server"), second.URL("kube-apiserver"))
	}
	if got := second.Kubectl(t, "get", "postgres/db", "-o", "jsonpath={.metadata.uid}"); got != uid {
		t.Errorf("the application has UID %q, and had %q", got, uid)
	}
	pids = pidsIn(t, dir)
	must(t, second.Signal(syscall.SIGINT))
	must(t, allEnded(pids))
	if left := pidsIn(t, dir); len(left) > 0 {
		t.Errorf("pid files are left for %v", left)
	}
}

// wantOnlyLoopback checks both ends of every TCP socket of the processes, where /proc tells.
func wantOnlyLoopback(t *testing.T, pids []int) {
	t.Helper()
	inodes := sets.New[string]()
	for _, pid := range pids {
		paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, path := range paths {
			target, _ := os.Readlink(path)
			inodes.Insert(strings.TrimSuffix(strings.TrimPrefix(target, "socket:["), "]"))
		}
	}
	loopback := func(address string) bool { // in hexadecimal, each word's bytes reversed
		host, _, _ := strings.Cut(address, ":")
		return strings.HasSuffix(host, "7F") || host == "00000000000000000000000001000000"
	}
	seen := 0
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); inodes.Has(fields[9]) {
				seen++
				if listening := fields[3] == "0A"; !loopback(fields[1]) || !listening && !loopback(fields[2]) {
					t.Errorf("a socket is not on loopback: %s", line)
				}
			}
		}
	}
	if inodes.Len() > 0 && seen < len(pids) {
		t.Errorf("found %d sockets for %d processes", seen, len(pids))
	}
}

func TestAFailedComponentIsNamedWithItsLog(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	said := env.ChandlerCmd("sandbox", "--dir", dir, "--arg", "kube-apiserver=--no-such-flag").Fails(t)
	for _, want := range []string{"kube-apiserver failed to start", filepath.Join(dir, "logs", "kube-apiserver.log"), "unknown flag: --no-such-flag"} {
		if !strings.Contains(said, want) {
			t.Errorf("want %q in:\n%s", want, said)
		}
	}
	if left := pidsIn(t, dir); len(left) > 0 {
		t.Errorf("processes %v are left", left)
	}
}

func TestBadFlagsAreRefused(t *testing.T) {
	t.Parallel()
	occupied := t.TempDir()
	must(t, os.WriteFile(filepath.Join(occupied, "kubeconfig"), []byte("mine"), 0o600))
	newer := t.TempDir()
	must(t, os.WriteFile(filepath.Join(newer, "sandbox.json"), []byte(`{"version": 99}`), 0o600))
	for want, flags := range map[string][]string{
		`cannot leave out "etcd"`:        {"--without", "etcd"},
		`cannot leave out "fluxx"`:       {"--without", "console,fluxx"},
		"has no program helm-controller": {"--flux-bin", occupied},
		"has no program kube-apiserver":  {"--kube-bin", occupied},
		"--arg nobody=-v":                {"--arg", "nobody=-v"},
		"--nodes: must be between":       {"--nodes", "0"},
		"--demo: needs every component":  {"--demo", "--without", "flux"},
		"already has kubeconfig":         {"--dir", occupied},
		"made by a newer Chandler":       {"--dir", newer},
	} {
		said := env.ChandlerCmd(slices.Concat([]string{"sandbox", "--dir", t.TempDir()}, flags)...).Fails(t)
		if !strings.Contains(said, want) {
			t.Errorf("%v: want %q in %q", flags, want, said)
		}
	}
	if text, _ := os.ReadFile(filepath.Join(occupied, "kubeconfig")); string(text) != "mine" {
		t.Errorf("someone's kubeconfig became %q", text)
	}
}

func TestTwoServersStandBehindOneService(t *testing.T) {
	t.Parallel()
	pair := testenv.Start(t, testenv.Options{Replicas: 2, Without: []string{"console", "victoria-metrics", "flux", "kwok", "kube-scheduler"}})
	for _, name := range []string{"server", "server-2"} {
		pair.Crash(t, name)
		testenv.Eventually(t, func() error {
			result := pair.KubectlCmd("get", "--raw", "/apis/apps.cozystack.io/v1alpha1/postgreses").Run(t)
			if result.Code != 0 || !json.Valid([]byte(result.Stdout)) {
				return fmt.Errorf("with %s down: %s", name, result.Stderr)
			}
			return nil
		})
		pair.Start(t, name)
	}
}
