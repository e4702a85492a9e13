package testenv

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chandler-io/chandler/internal/sandbox/process"
)

const (
	fluxBinVariable = "CHANDLER_FLUX_BIN"
	kubeBinVariable = "CHANDLER_KUBE_BIN"
)

var repoRoot = sync.OnceValue(func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "chandler")); err == nil {
			return dir
		}
	}
	panic("tests must run inside the repository")
})

// RepoPath returns the absolute path of a file of the repository.
func RepoPath(elem ...string) string { return filepath.Join(repoRoot(), filepath.Join(elem...)) }

// buildBinary builds chandler. Packages that are tested at once take turns, and Go links only when something changed.
var buildBinary = sync.OnceValues(func() (string, error) {
	dir, flags := RepoPath("bin", "test"), []string(nil)
	if raceDetector {
		dir, flags = RepoPath("bin", "test-race"), []string{"-race"}
		if _, err := raceReports(); err != nil {
			return "", err
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := process.Lock(context.Background(), filepath.Join(dir, "lock"), nil)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "chandler")
	return path, goBuild(repoRoot(), path, flags...)
})

// goBuild builds chandler from a tree of sources. Every tree gets the same flags, so that they share Go's cache.
func goBuild(source, output string, flags ...string) error {
	cmd := exec.Command("go", slices.Concat([]string{"build"}, flags, []string{"-buildvcs=false", "-ldflags=-s", "-o", output, "./cmd/chandler"})...)
	cmd.Dir = source
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building chandler in %s: %w\n%s", source, err, said)
	}
	return nil
}

// Binary returns the path of chandler, for a test that needs no sandbox.
func Binary(t testing.TB) string {
	t.Helper()
	noteInputs()
	path, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// noteInputs reads what the binary is built from, so that "go test" does not reuse a result after it changes.
// Go records only what is read while tests run, which is why the helpers that take a test call this, and Main does not.
var noteInputs = sync.OnceFunc(func() {
	for _, name := range []string{fluxBinVariable, kubeBinVariable} {
		_ = os.Getenv(name)
	}
	for _, path := range []string{"go.mod", "api", "catalog", "cmd", "deploy", "examples", "internal", "tools"} {
		_ = filepath.WalkDir(RepoPath(path), func(string, fs.DirEntry, error) error { return nil })
	}
})

// anyToRun reports whether the flags select a test or a benchmark. testing.M offers no way to ask, so this
// reads its fields, and says yes when in doubt.
func anyToRun(m *testing.M) bool {
	flag.Parse()
	value := func(name string) string { return flag.Lookup("test." + name).Value.String() }
	selects := func(field, pattern string) bool {
		list := reflect.ValueOf(m).Elem().FieldByName(field)
		topLevel, _, _ := strings.Cut(pattern, "/")
		expression, err := regexp.Compile(topLevel)
		if err != nil || !list.IsValid() || (topLevel != pattern && strings.Contains(pattern, "|")) {
			return true
		}
		for i := range list.Len() {
			if expression.MatchString(list.Index(i).FieldByName("Name").String()) {
				return true
			}
		}
		return false
	}
	if value("list") != "" {
		return false
	}
	return selects("tests", value("run")) || selects("fuzzTargets", value("run")) || value("fuzz") != "" ||
		(value("bench") != "" && selects("benchmarks", value("bench")))
}
