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

// Check returns nil if this machine can run a node in a directory, which need not exist yet.
// Otherwise it returns all that is lacking, each with its remedy.
func Check(dir string) error {
	if runtime.GOOS != "linux" {
		return errors.New("containers need Linux; without --containers the nodes are simulated")
	}
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err == nil {
		err = errors.Join(checkKernel(strings.TrimSpace(string(release))), checkPrograms(systemPath), userns.Check(),
			checkRunc(runcVersion(), dir, fileSystemOf(dir)))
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
		if find(path, program.name) == "" {
			problems = append(problems, fmt.Errorf("%s is missing: install the package %s", program.name, program.pkg))
		}
	}
	return errors.Join(problems...)
}

// find returns a program's path, or nothing.
func find(path, name string) string {
	for dir := range strings.SplitSeq(path, ":") {
		if found, err := exec.LookPath(dir + "/" + name); err == nil {
			return found
		}
	}
	return ""
}

// runcVersion returns nil if it cannot tell.
func runcVersion() *version.Version {
	output, _ := exec.Command(find(systemPath, "runc"), "--version").Output()
	parsed, _ := version.ParseGeneric(strings.TrimPrefix(string(output), "runc version "))
	return parsed
}

// fileSystem is what matters to a node about the one that holds its directory.
type fileSystem struct {
	// unfit says why no node can run there.
	unfit string
	// restricted is true if it is mounted nosuid or nodev, which a user namespace cannot undo.
	restricted bool
}

// checkRunc checks that runc, of which the version may be unknown, can run containers from a directory.
func checkRunc(runc *version.Version, dir string, under fileSystem) error {
	before := func(other string) bool { return runc != nil && runc.LessThan(version.MustParseGeneric(other)) }
	switch {
	case under.unfit != "":
		return fmt.Errorf("%s is on a file system that %s: choose another --dir", dir, under.unfit)
	case before("1.2.2") && !before("1.2.0"):
		return fmt.Errorf("runc %s cannot delete a container that has no cgroup: install 1.2.2 or later", runc)
	case before("1.2.0") && under.restricted:
		return fmt.Errorf("%s is mounted nosuid or nodev, where runc %s cannot mount read-only volumes: choose another --dir, or install runc 1.2.2 or later", dir, runc)
	}
	return nil
}
