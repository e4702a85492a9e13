package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/node"
	"github.com/chandler-io/chandler/internal/sandbox/userns"
)

// Remove removes a stopped sandbox with all its data. Files in its directory that are not the sandbox's stay.
func Remove(ctx context.Context, path string, out io.Writer) error {
	if path == "" {
		return errors.New("--dir: must not be empty")
	}
	dir := layout.Dir(path)
	if userns.Inside() { // the second run that RemoveData starts
		return node.RemoveData(ctx, dir)
	}
	if last, err := readState(dir); err != nil {
		return err
	} else if last.Version == 0 {
		return fmt.Errorf("%s is not a sandbox's directory: it has no %s of a sandbox's", dir, stateFile)
	}
	lock, err := lockDirectory(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := node.RemoveData(ctx, dir); err != nil {
		return fmt.Errorf("removing the node's data: %w", err)
	}
	for _, name := range ownFiles() {
		err = errors.Join(err, os.RemoveAll(dir.Path(name)))
	}
	if err != nil {
		return err
	}
	// These go last, so that a removal that failed can be tried again.
	if err := errors.Join(os.Remove(dir.Path(stateFile)), os.Remove(dir.LockFile())); err != nil {
		return err
	}
	_, _ = os.Remove(dir.Path("bin")), os.Remove(dir.Path("logs")) // if they are empty
	if left, _ := os.ReadDir(path); len(left) > 0 {
		fmt.Fprintf(out, "removed the sandbox; %s stays, with files that are not the sandbox's\n", dir)
		return nil
	}
	_ = syscall.Rmdir(path) // unless it is a link, a mount point or "."
	fmt.Fprintln(out, "removed the sandbox in", dir)
	return nil
}

// ownFiles returns what a sandbox has made in its directory. It shares bin and logs with whatever was there before.
func ownFiles() []string {
	names := append([]string{"bin/kubectl-chandler"}, exclusiveNames...)
	logs := slices.Concat([]string{layout.Etcd, layout.APIServer, layout.SourceController, layout.Node}, node.Services, optional)
	for replica := 2; replica <= maxReplicas; replica++ {
		logs = append(logs, replicaName(layout.Server, replica), replicaName(layout.Controller, replica))
	}
	for _, name := range logs {
		names = append(names, layout.Dir(".").Log(name))
	}
	return names
}
