package cli

import (
	"context"

	"github.com/spf13/cobra"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/operate"
)

func newRotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate KIND/NAME",
		Short: "Replace an application's passwords",
		Long: `Replace the passwords of an application, and wait until it is ready again. The old ones then no longer work, and
"chandler credentials" prints the new ones. Its pods may restart.`,
		Example: "  chandler rotate postgres/db -n tenant-acme",
	}
	return awaiting(cmd, appsv1.PhaseReady, "has new passwords", func(ctx context.Context, app *operate.Application) error {
		return app.Request(ctx, appsv1.SubresourceRotate)
	})
}
