package cli

import (
	"context"

	"github.com/spf13/cobra"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/operate"
)

func newResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "resume KIND/NAME",
		Short:   "Start a paused application again",
		Long:    `Remove "paused", and wait until the application is ready. It is refused if the quota no longer has room for its pods.`,
		Example: "  chandler resume postgres/db -n tenant-acme",
	}
	return awaiting(cmd, appsv1.PhaseReady, "resumed", func(ctx context.Context, app *operate.Application) error {
		return app.SetPaused(ctx, false)
	})
}
