package node

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

// before is taken ahead of every sandbox of this package.
var before = machineSettings()

// machineSettings returns what a kubelet, kube-proxy and a network plugin change where they have the right to.
func machineSettings() map[string]string {
	settings := map[string]string{}
	for _, name := range []string{
		"sys/kernel/panic", "sys/kernel/panic_on_oops", "sys/kernel/hostname", "sys/kernel/keys/root_maxkeys", "sys/kernel/keys/root_maxbytes",
		"sys/vm/overcommit_memory", "sys/vm/panic_on_oom", "sys/net/ipv4/ip_forward", "sys/net/ipv4/conf/all/route_localnet",
		"sys/net/ipv4/ip_unprivileged_port_start",
	} {
		value, _ := os.ReadFile("/proc/" + name)
		settings[name] = string(value)
	}
	// Other links and routes come and go on a desktop. The node's are all below 10.96, 10.240 and 10.244.
	routes, _ := os.ReadFile("/proc/net/route")
	settings["routes"] = fmt.Sprint(regexp.MustCompile(`(?m)^\S+\s+....(60|F0|F4)0A\s`).FindAllString(string(routes), -1))
	tables, _ := exec.Command("nft", "list", "tables").Output() // only root may
	settings["firewall"] = string(tables)
	for _, path := range []string{"/var/lib/kubelet", "/var/lib/containerd", "/var/lib/volumes", "/var/log/pods", "/run/node", "/run/containerd", "/opt/containerd", "/sys/class/net/nowhere"} {
		_, err := os.Stat(path)
		settings[path] = fmt.Sprint(err)
	}
	return settings
}

// status returns the first word of a field in a process's status, or "" once the process is gone.
func status(pid int, field string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if match := regexp.MustCompile(`(?m)^` + field + `:\s+(\S+)`).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

// descendants returns every process below one. Those of containers are among them, since their orphans pass to the node's first process.
func descendants(t *testing.T, root int) []int {
	t.Helper()
	entries, err := os.ReadDir("/proc")
	must(t, err)
	children := map[string][]int{}
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			parent := status(pid, "PPid")
			children[parent] = append(children[parent], pid)
		}
	}
	all := children[strconv.Itoa(root)]
	for i := 0; i < len(all); i++ {
		all = append(all, children[strconv.Itoa(all[i])]...)
	}
	return all
}

// wantMachineUntouched checks a sandbox in which a program of this name runs in a container.
func wantMachineUntouched(t *testing.T, env *testenv.Env, program string) {
	t.Helper()
	if diff := cmp.Diff(before, machineSettings()); diff != "" {
		t.Errorf("the machine has changed (-before +after):\n%s", diff)
	}
	wantNoMounts(t, env)
	ours, err := os.ReadFile("/proc/self/cgroup")
	must(t, err)
	names := map[string]bool{}
	for _, pid := range descendants(t, env.PID(t, "node")) {
		name := status(pid, "Name")
		names[name] = true
		if status(pid, "Uid") == "0" {
			t.Errorf("%s is the machine's root", name)
		}
		cgroups, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
		if err == nil && string(cgroups) != string(ours) && running(pid) { // one that is ending leaves its cgroups
			t.Errorf("%s has cgroups of its own:\n%s", name, cgroups)
		}
	}
	if !names["kubelet"] || !names[program] {
		t.Errorf("want kubelet and %s among the node's processes, got %v", program, names)
	}
}

// running is false for a process that has given up its memory, and only waits to be collected.
func running(pid int) bool { return status(pid, "VmSize") != "" }

// wantNoMounts looks where a running sandbox was started. The node's own mounts end with its last process.
func wantNoMounts(t *testing.T, env *testenv.Env) {
	t.Helper()
	mounts, err := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", env.Process.Pid))
	must(t, err)
	if strings.Contains(string(mounts), "/data/node") || strings.Contains(string(mounts), "/run/node") {
		t.Errorf("the machine has mounts of the sandbox's:\n%s", mounts)
	}
}

func waitEnded(t *testing.T, pids []int) {
	t.Helper()
	testenv.Eventually(t, func() error {
		for _, pid := range pids {
			if running(pid) {
				return fmt.Errorf("%s (%d) still runs", status(pid, "Name"), pid)
			}
		}
		return nil
	})
}

func TestTheMachineIsLeftAlone(t *testing.T) {
	t.Parallel()
	env, ns := namespace(t)
	env.RunPod(t, ns, "idle", debian, "")
	wantMachineUntouched(t, env, "sleep")
}
