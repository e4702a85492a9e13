//go:build !linux

package node

import (
	"context"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

// Run says that a node needs Linux.
func Run(context.Context, layout.Dir, string) error { return Check() }

// RemoveData has nothing to remove where no node can have run.
func RemoveData(context.Context, layout.Dir) error { return nil }
