package toolchain

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chandler-io/chandler/internal/sandbox/process"
)

// withCompiler gives the test an empty cache, and a script in place of go, which finds its output in $out.
func withCompiler(t *testing.T, script string) (dir string, group *process.Group) {
	t.Helper()
	dir = t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CACHE_HOME", dir)
	t.Setenv("PATH", dir+string(filepath.ListSeparator)+os.Getenv("PATH"))
	const head = "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done; out=$2\n"
	if err := os.WriteFile(filepath.Join(dir, "go"), []byte(head+script), 0o755); err != nil {
		t.Fatal(err)
	}
	group, err := process.NewGroup()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(group.Close)
	return dir, group
}

func TestFirstUsesAtOnceBuildOnce(t *testing.T) {
	dir, group := withCompiler(t, `echo run >> "$HOME/runs"; echo half > "$out"; sleep 1; echo whole > "$out"`)
	var all sync.WaitGroup
	for range 5 {
		all.Go(func() {
			path, err := (&Builder{Group: group, Progress: io.Discard}).Program(t.Context(), "etcd")
			if content, _ := os.ReadFile(path); err != nil || string(content) != "whole\n" {
				t.Errorf("got %q, %v", content, err)
			}
		})
	}
	all.Wait()
	if runs, _ := os.ReadFile(filepath.Join(dir, "runs")); string(runs) != "run\n" {
		t.Errorf("the compiler's runs: %q", runs)
	}
}

func TestAFailedBuildSaysWhyAndIsNotKept(t *testing.T) {
	_, group := withCompiler(t, `echo half > "$out"; echo example.com/compiled >&2; echo "no space left on device" >&2; exit 1`)
	for range 2 {
		_, err := (&Builder{Group: group, Progress: io.Discard}).Program(t.Context(), "kwok")
		if got := fmt.Sprint(err); got != "building kwok: exit status 1\nno space left on device" {
			t.Errorf("got %q", got)
		}
	}
}

func TestProgressCountsLinesHoweverTheyArrive(t *testing.T) {
	output := &compilerOutput{}
	for _, b := range []byte("go: downloading example.com/a v1.0.0\nexample.com/a\nexample.com/a/b\n") {
		_, _ = output.Write([]byte{b})
	}
	if got := output.progress(); got != "1 modules downloaded, 2 packages compiled" {
		t.Errorf("got %q", got)
	}
}

func TestKubernetesReportsThePinnedVersion(t *testing.T) {
	mod, err := pins.ReadFile("pins/kubernetes.mod")
	if err != nil {
		t.Fatal(err)
	}
	pinned := regexp.MustCompile(`k8s\.io/kubernetes (v1\.(\d+)\.\d+)`).FindStringSubmatch(string(mod))
	if !strings.Contains(kubernetesFlags, "gitVersion="+pinned[1]+" ") || !strings.HasSuffix(kubernetesFlags, "gitMinor="+pinned[2]) {
		t.Errorf("%s is pinned, and the linker is told %s", pinned[1], kubernetesFlags)
	}
}
