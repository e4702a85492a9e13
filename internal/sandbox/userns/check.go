package userns

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// switches are the sysctls with which a machine forbids user namespaces.
var switches = []struct {
	name, off, on string
	// bindsRoot is false for a switch that holds for ordinary users alone.
	bindsRoot bool
}{
	{"user.max_user_namespaces", "0", "15000", true},
	{"kernel.unprivileged_userns_clone", "0", "1", false},
	{"kernel.apparmor_restrict_unprivileged_userns", "1", "0", false},
}

// Check returns all that keeps this user from starting namespaces, one to a line, each with its remedy.
func Check() error {
	a := currentAccount()
	_, _, err := a.mappings()
	problems := []error{err, a.checkSwitches("/proc/sys")}
	if a.uid != 0 {
		for _, name := range []string{"newuidmap", "newgidmap"} {
			if _, err := exec.LookPath(name); err != nil {
				problems = append(problems, fmt.Errorf("%s is missing: install the package uidmap (shadow-utils on Fedora)", name))
			}
		}
	}
	return errors.Join(problems...)
}

func (a account) checkSwitches(sysctls string) error {
	var problems []error
	for _, s := range switches {
		value, _ := os.ReadFile(filepath.Join(sysctls, strings.ReplaceAll(s.name, ".", "/"))) // most kernels lack some
		if strings.TrimSpace(string(value)) == s.off && (s.bindsRoot || a.uid != 0) {
			problems = append(problems, fmt.Errorf("user namespaces are switched off: sudo sysctl -w %s=%s", s.name, s.on))
		}
	}
	return errors.Join(problems...)
}
