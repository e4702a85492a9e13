package cli

import (
	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/backup"
	"github.com/chandler-io/chandler/internal/server/heap"
)

func newBackupControllerCommand() *cobra.Command {
	var opts backup.Options
	cmd := &cobra.Command{
		Use:     "controller",
		Short:   "Run the process that takes and restores backups",
		Example: `  chandler backup controller --location '{volume: {path: /var/lib/chandler/backups}}'`,
		Args:    cobra.NoArgs,
	}
	shared, flags := connectionFlags(cmd), cmd.Flags()
	shared.pace = heap.KeepSmall
	flags.StringVar(&opts.HealthAddress, "health-address", "0", `address for /healthz and /readyz; "0" is none`)
	flags.StringVar(&opts.MetricsAddress, "metrics-address", "0", `address for /metrics; "0" is none`)
	flags.BoolVar(&opts.LeaderElect, "leader-elect", true, "let one replica work at a time")
	flags.IntVar(&opts.Streams, "streams", 8, "how many namespaces may have a dump flowing at a time")
	flags.StringVar(&opts.Location, "location", "", "spec to give the default BackupLocation, in JSON or YAML")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, platform, err := shared.start(cmd.Context())
		if err != nil {
			return err
		}
		opts.Namespace, opts.Group = shared.namespace, platform.APIGroup()
		return backup.Run(cmd.Context(), cfg, opts)
	}
	return cmd
}
