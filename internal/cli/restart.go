package cli

import (
	"context"

	"github.com/spf13/cobra"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/operate"
)

func newRestartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restart KIND/NAME",
		Short:   "Restart an application's pods in turn",
		Long:    `Replace an application's pods, one controller after the other, and wait until it is ready again.`,
		Example: "  chandler restart postgres/db -n tenant-acme",
	}
	return awaiting(cmd, appsv1.PhaseReady, "restarted", func(ctx context.Context, app *operate.Application) error {
		return app.Request(ctx, appsv1.SubresourceRestart)
	})
}
