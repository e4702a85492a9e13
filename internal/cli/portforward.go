package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/operate"
	"github.com/chandler-io/chandler/internal/terminal"
)

func newPortForwardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "port-forward KIND/NAME [LOCAL:]PORT",
		Short: "Reach a port of an application from this machine",
		Long: `Listen on a local port, and carry each connection to a port of one of the application's exposed Services.
It takes no right on pods, and goes on through their restarts.

PORT is a number or a name. An empty LOCAL, as in :5432, takes any free port.`,
		Example: `  chandler port-forward postgres/db 5432

  # The read replicas
  chandler port-forward postgres/db 15432:5432 --service postgres-db-ro`,
		Args: cobra.ExactArgs(2),
	}
	address := cmd.Flags().String("address", "127.0.0.1", "local address to listen on")
	service := cmd.Flags().String("service", "", "which exposed Service; the default is the first that has the port")
	return onApplication(cmd, func(ctx context.Context, app *operate.Application, args []string) error {
		ports, err := operate.ParsePorts(args[0])
		if err != nil {
			return err
		}
		forwarding, err := app.Listen(ctx, *address, ports, *service)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Forwarding from %s -> %s of %s\n", forwarding.Address(), ports.Remote, terminal.Line(forwarding.Destination))
		return forwarding.Serve(ctx, reporter(cmd))
	})
}
