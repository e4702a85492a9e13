package node

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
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

func TestRuncAndTheDirectoryMustSuitEachOther(t *testing.T) {
	for _, c := range []struct {
		runc  string
		under fileSystem
		want  string
	}{
		{"1.1.5+ds1\ncommit: 1.1.5", fileSystem{}, "<nil>"},
		{"1.1.5+ds1", fileSystem{restricted: true}, "/d is mounted nosuid or nodev, where runc 1.1.5 cannot"},
		{"1.2.0", fileSystem{}, "install 1.2.2 or later"},
		{"1.2.1", fileSystem{restricted: true}, "install 1.2.2 or later"},
		{"1.2.2", fileSystem{restricted: true}, "<nil>"},
		{"unknown", fileSystem{restricted: true}, "<nil>"},
		{"1.3.0", fileSystem{unfit: "is mounted noexec"}, "/d is on a file system that is mounted noexec: choose another --dir"},
	} {
		runc, _ := version.ParseGeneric(c.runc)
		if got := fmt.Sprint(checkRunc(runc, "/d", c.under)); !strings.Contains(got, c.want) {
			t.Errorf("runc %q on %+v: got %s, want %s", c.runc, c.under, got, c.want)
		}
	}
}
