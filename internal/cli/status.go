package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/status"
)

func newStatusCommand() *cobra.Command {
	var (
		query  status.Query
		all    bool
		format string
	)
	cmd := &cobra.Command{
		Use:   "status [KIND | KIND/NAME]",
		Short: "Print how applications are doing, and why",
		Long: `Print the status of applications of every kind, with its cause and since when. They are read with your own rights.

A kind that cannot be listed is reported, and the others are still shown. Broken applications do not change the exit code.`,
		Example: `  chandler status postgres/db -n tenant-acme

  # What is wrong in every tenant
  chandler status -A --broken`,
		Args: cobra.MaximumNArgs(1),
	}
	kube := kubeFlags(cmd)
	groupFlag(cmd, &query.Group)
	cmd.Flags().BoolVarP(&all, "all-namespaces", "A", false, "list every namespace")
	cmd.Flags().BoolVar(&query.OnlyBroken, "broken", false, "only those that have failed, are degraded or cannot be deleted, longest broken first")
	cmd.Flags().StringVarP(&format, "output", "o", "table", "table or json")
	oneOf(cmd, "output", "table", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		printer, err := status.NewPrinter(format)
		if err != nil {
			return err
		}
		config, err := kube.ToRESTConfig()
		if err == nil && !all {
			query.Namespace, _, err = kube.ToRawKubeConfigLoader().Namespace()
		}
		if err != nil {
			return err
		}
		if len(args) > 0 {
			query.Reference = args[0]
		}
		report, err := status.Collect(cmd.Context(), config, query)
		if err != nil {
			return printable(err)
		}
		if err := printer(cmd.OutOrStdout(), report); err != nil {
			return err
		}
		for _, note := range report.Notes() {
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
		return report.Err()
	}
	return cmd
}
