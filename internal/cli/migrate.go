package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/evolve/migrate"
)

func newMigrateCommand() *cobra.Command {
	var options migrate.Options
	cmd := &cobra.Command{
		Use:   "migrate KIND",
		Short: "Move the stored objects of a kind to its storage version",
		Long: `Move the stored objects of an application kind or a CRD to its storage version, in all namespaces,
then trim status.storedVersions. After an interruption, run it again to go on.
KIND is any name that kubectl takes.

A CRD is handed to Kubernetes' StorageVersionMigration where the cluster serves it, unless --rate is given.`,
		Example: `  chandler migrate postgres --dry-run
  chandler migrate crontabs.example.com --rate 5`,
		Args: cobra.ExactArgs(1),
	}
	kube := kubeFlags(cmd)
	groupFlag(cmd, &options.Group)
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "try each write on the server, and store none")
	cmd.Flags().Float64Var(&options.Rate, "rate", 50, "most objects to write in a second")
	cmd.Flags().DurationVar(&options.Grace, "grace", 10*time.Second,
		"how much longer than this command Kubernetes' migrator may take, before the command does the work itself")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := kube.ToRESTConfig()
		if err != nil {
			return err
		}
		// Kubernetes' migrator takes no rate.
		options.Resource, options.Direct = args[0], cmd.Flags().Changed("rate")
		return migrate.Run(cmd.Context(), config, options, cmd.OutOrStdout())
	}
	return cmd
}
