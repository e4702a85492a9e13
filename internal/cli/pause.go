package cli

import (
	"context"

	"github.com/spf13/cobra"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/operate"
)

func newPauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "pause KIND/NAME",
		Short:   "Stop an application's pods, and keep its data",
		Long:    `Set "paused", and wait until no pod runs. Volumes, passwords and addresses stay, and only they are billed.`,
		Example: "  chandler pause postgres/db -n tenant-acme",
	}
	return awaiting(cmd, appsv1.PhasePaused, "paused", func(ctx context.Context, app *operate.Application) error {
		return app.SetPaused(ctx, true)
	})
}
