package node

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/chandler-io/chandler/internal/sandbox/userns"
)

// oldestKernel is what kube-proxy's nftables mode needs. Overlay mounts in a user namespace are older.
const oldestKernel = "5.13"

// systemPath is where the node looks for the machine's programs. A user's own PATH often lacks the sbin directories.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// machinePrograms are those that cannot be built with Go alone, and the packages that hold them.
var machinePrograms = []struct{ name, pkg string }{
	{"runc", "runc"},
	{"nft", "nftables"},
	{"mount", "mount (util-linux on Fedora)"},
}

// Check returns nil if this machine can run a node, and otherwise all that it lacks, each with its remedy.
func Check() error {
	if runtime.GOOS != "linux" {
		return errors.New("containers need Linux; without --containers the nodes are simulated")
	}
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err == nil {
		err = errors.Join(checkKernel(strings.TrimSpace(string(release))), checkPrograms(systemPath), userns.Check())
	}
	if err != nil {
		return fmt.Errorf("this machine cannot run containers yet:\n  %s", strings.ReplaceAll(err.Error(), "\n", "\n  "))
	}
	return nil
}

func checkKernel(release string) error {
	if running, err := version.ParseGeneric(release); err == nil && running.LessThan(version.MustParseGeneric(oldestKernel)) {
		return fmt.Errorf("the kernel is %s: install Linux %s or later", release, oldestKernel)
	}
	return nil
}

func checkPrograms(path string) error {
	var problems []error
	for _, program := range machinePrograms {
		found := false
		for dir := range strings.SplitSeq(path, ":") {
			_, err := exec.LookPath(dir + "/" + program.name)
			found = found || err == nil
		}
		if !found {
			problems = append(problems, fmt.Errorf("%s is missing: install the package %s", program.name, program.pkg))
		}
	}
	return errors.Join(problems...)
}
