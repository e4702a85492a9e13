//go:build !linux

package node

import (
	"context"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

// Run says that a node needs Linux.
func Run(_ context.Context, dir layout.Dir, _ string) error { return Check(string(dir)) }

func fileSystemOf(string) fileSystem { return fileSystem{} }

// RemoveData has nothing to remove where no node can have run.
func RemoveData(context.Context, layout.Dir) error { return nil }
