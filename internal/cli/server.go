package cli

import (
	"cmp"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/server"
)

func init() { commands = append(commands, newServerCommand) }

func newServerCommand() *cobra.Command {
	var opts server.Options
	cmd := &cobra.Command{
		Use:   "server",
		Short: "Run the API server of application kinds and usage reports",
		Example: `  # As Chandler's chart runs it, behind Service chandler-server
  chandler server --bind-address 0.0.0.0 --secure-port 8443 --shutdown-delay 5s`,
		Args: cobra.NoArgs,
	}
	shared, flags := processFlags(cmd), cmd.Flags()
	flags.IPVar(&opts.BindAddress, "bind-address", net.IPv4(127, 0, 0, 1), "address to listen on")
	flags.IntVar(&opts.Port, "secure-port", 8443, "port to listen on")
	flags.DurationVar(&opts.ShutdownDelay, "shutdown-delay", 0, "how long to go on serving, though not ready, once told to stop")
	flags.BoolVar(&opts.Profiling, "profiling", false, "serve /debug/pprof to callers whom RBAC allows")
	serverBillingFlags(cmd, &opts.Billing)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, platform, err := shared.start(cmd.Context())
		if err != nil {
			return err
		}
		opts.Kubeconfig, opts.Namespace, opts.Platform = cmp.Or(shared.kubeconfig, os.Getenv("KUBECONFIG")), shared.namespace, platform
		return server.Run(cmd.Context(), cfg, opts)
	}
	return cmd
}
