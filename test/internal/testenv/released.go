package testenv

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/process"
	"github.com/chandler-io/chandler/internal/sandbox/toolchain"
	"github.com/chandler-io/chandler/test/need"
)

// releasedCommit is the latest release. Whatever it stored, and its command line, must work with the current build.
const releasedCommit = "9a6562425608551fb6557966d447c6241e08a5df"

// ReleasedBinary returns the path of chandler as it was released. It is built once, from this repository's history,
// and kept in the user's cache.
func ReleasedBinary(t testing.TB) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "chandler", "released-"+releasedCommit[:12])
	must(t, os.MkdirAll(dir, 0o755))
	lock, err := process.Lock(t.Context(), filepath.Join(dir, "lock"), nil)
	must(t, err)
	defer lock.Close()

	path := filepath.Join(dir, "chandler")
	if _, err := os.Stat(path); err == nil {
		return path
	}
	git, tar := need.Program(t, "git"), need.Program(t, "tar")
	if Command(git, "cat-file", "-e", releasedCommit+"^{commit}").Run(t).Code != 0 {
		need.Missing(t, "commit "+releasedCommit+" in the repository's history")
	}
	source := filepath.Join(dir, "source")
	must(t, unpackRelease(git, tar, source))
	// The binary gets its name only once it is whole.
	must(t, goBuild(source, path+".partial"))
	must(t, errors.Join(os.Rename(path+".partial", path), os.RemoveAll(source)))
	return path
}

// StartReleased is Start with the released build. Everything else in the sandbox runs the programs that the current
// build pins, which saves building a second control plane.
func StartReleased(t testing.TB, options Options) *Env {
	t.Helper()
	options.binary = ReleasedBinary(t)
	options.Flags = append([]string{"--kube-bin", currentPrograms(t)}, options.Flags...)
	return Start(t, options)
}

// currentPrograms returns a directory of links to the programs that Start would run.
func currentPrograms(t testing.TB) string {
	t.Helper()
	group, err := process.NewGroup()
	must(t, err)
	defer group.Close()
	builder, dir := &toolchain.Builder{Group: group, Progress: os.Stderr}, t.TempDir()
	for _, name := range []string{layout.Etcd, layout.APIServer, layout.ControllerManager, layout.Scheduler, layout.KWOK, layout.VictoriaMetrics, "kubectl"} {
		path := filepath.Join(os.Getenv(kubeBinVariable), name)
		if _, err := os.Stat(path); err != nil || os.Getenv(kubeBinVariable) == "" {
			path, err = builder.Program(t.Context(), name)
			must(t, err)
		}
		path, err = filepath.Abs(path)
		must(t, errors.Join(err, os.Symlink(path, filepath.Join(dir, name))))
	}
	return dir
}

// unpackRelease replaces a directory by the files of the released commit.
func unpackRelease(git, tar, dir string) error {
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	archive := filepath.Join(dir, "source.tar")
	for _, cmd := range []*exec.Cmd{
		exec.Command(git, "-C", repoRoot(), "archive", "--output", archive, releasedCommit),
		exec.Command(tar, "-x", "-f", archive, "-C", dir),
	} {
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(output))
		}
	}
	return nil
}
