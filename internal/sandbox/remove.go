package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/node"
	"github.com/chandler-io/chandler/internal/sandbox/userns"
)

// Remove removes a stopped sandbox with all its data. Files in its directory that are not the sandbox's stay.
func Remove(ctx context.Context, path string, out io.Writer) error {
	dir := layout.Dir(path)
	if userns.Inside() { // the second run that RemoveData starts
		return node.RemoveData(ctx, dir)
	}
	if _, err := os.Stat(dir.LockFile()); err != nil {
		return fmt.Errorf("%s is not a sandbox's directory: %w", dir, err)
	}
	lock, err := lockDirectory(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := node.RemoveData(ctx, dir); err != nil {
		return fmt.Errorf("removing the node's data: %w", err)
	}
	for _, name := range append(ownFiles(), stateFile) {
		err = errors.Join(err, os.RemoveAll(dir.Path(name)))
	}
	if err != nil {
		return err
	}
	// The lock file goes last, since it is what marks the directory as a sandbox's.
	if err := os.Remove(dir.LockFile()); err != nil {
		return err
	}
	_, _ = os.Remove(dir.Path("bin")), os.Remove(dir.Path("logs")) // if they are empty
	if os.Remove(path) != nil {
		fmt.Fprintf(out, "removed the sandbox; %s stays, with files that are not the sandbox's\n", dir)
		return nil
	}
	fmt.Fprintln(out, "removed", dir)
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
