package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/process"
)

const (
	stateFile = "sandbox.json"
	// A directory with a real node has a version of its own, so that a release that knows of none refuses it.
	simulatedVersion, containersVersion = 1, 2
)

// exclusiveNames are those in the directory that a sandbox overwrites or fills.
var exclusiveNames = []string{"kubeconfig", "console-url", "bin/kubectl", "bin/chandler", "run", "pki", "config", "data"}

// state is what a sandbox remembers from one run to the next, besides its components' data.
type state struct {
	Version    int            `json:"version"`
	Containers bool           `json:"containers,omitempty"`
	Ports      map[string]int `json:"ports"`
}

func newState(containers bool, ports map[string]int) state {
	if containers {
		return state{Version: containersVersion, Containers: true, Ports: ports}
	}
	return state{Version: simulatedVersion, Ports: ports}
}

// lockDirectory creates the directory and takes it for this process.
func lockDirectory(ctx context.Context, dir layout.Dir) (*os.File, error) {
	if err := checkOurs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, err
	}
	// The processes of a sandbox that was killed a moment ago may still be going.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	lock, err := process.Lock(ctx, dir.LockFile(), nil)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another sandbox is running in %s; stop it, or choose another --dir", dir)
	}
	return lock, err
}

// checkOurs refuses a directory in which a sandbox would overwrite someone else's files.
func checkOurs(dir layout.Dir) error {
	if _, err := os.Stat(dir.LockFile()); err == nil {
		return nil
	}
	for _, name := range exclusiveNames {
		if _, err := os.Lstat(dir.Path(name)); err == nil {
			return fmt.Errorf("%s is not a sandbox's directory and already has %s; choose another --dir", dir, name)
		}
	}
	return nil
}

// readState returns the state of the last run, which has version 0 if there was none.
func readState(dir layout.Dir) (last state, err error) {
	if err := layout.ReadJSON(dir.Path(stateFile), &last); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return last, err
	}
	if last.Version > containersVersion {
		return last, fmt.Errorf("%s was made by a newer Chandler; choose another --dir", dir)
	}
	return last, nil
}

// prepareDirectory clears what the last run left about its processes, and returns its state.
func prepareDirectory(dir layout.Dir, containers bool) (state, error) {
	last, err := readState(dir)
	if err != nil {
		return last, err
	}
	// Pods, volumes and Service addresses of one kind of node mean nothing to the other.
	switch {
	case last.Containers && !containers:
		return last, fmt.Errorf("%s was made with --containers; pass that again, or choose another --dir", dir)
	case last.Version > 0 && !last.Containers && containers:
		return last, fmt.Errorf("%s has simulated nodes; choose another --dir, or first run: chandler sandbox remove --dir %s", dir, shellQuote(string(dir)))
	}
	errs := []error{os.RemoveAll(dir.Path("run")), os.RemoveAll(dir.ConsoleURL())}
	for _, name := range []string{"bin", "config", "data", "logs", "pki", "run"} {
		errs = append(errs, os.MkdirAll(dir.Path(name), 0o700))
	}
	return last, errors.Join(errs...)
}

// placeProgram puts a program at path, where it stays usable when the original is rebuilt or removed.
func placeProgram(original, path string) error {
	original, err := filepath.EvalSymlinks(original)
	if err != nil {
		return err
	}
	from, err := os.Open(original)
	if err != nil {
		return err
	}
	defer from.Close()
	fromInfo, _ := from.Stat()
	if info, err := os.Stat(path); err == nil && os.SameFile(fromInfo, info) {
		return nil
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	if os.Link(original, path) == nil {
		return nil
	}
	to, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
