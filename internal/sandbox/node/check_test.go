package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestEveryMissingProgramIsNamedWithItsPackage(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "mount"), nil, 0o755), os.WriteFile(filepath.Join(dir, "nft"), nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	const want = "runc is missing: install the package runc\nnft is missing: install the package nftables"
	if got := fmt.Sprint(checkPrograms(dir + ":" + t.TempDir())); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAnOldKernelIsRefused(t *testing.T) {
	for release, old := range map[string]bool{"5.4.0-216-generic": true, "4.18.0-553.el8_10.x86_64": true, "5.13": false, "5.15.167.4-microsoft-standard-WSL2": false, "6.1.0-37-amd64": false} {
		if err := checkKernel(release); (err != nil) != old {
			t.Errorf("%s: got %v", release, err)
		}
	}
}
