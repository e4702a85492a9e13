package cli

import (
	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/credentials"
)

func newCredentialsCommand() *cobra.Command {
	var group, format string
	cmd := &cobra.Command{
		Use:   "credentials KIND/NAME",
		Short: "Print an application's endpoints and credentials",
		Long:  "Print the Services, Ingresses and Secrets that an application exposes. They are read with your own rights.",
		Example: `  chandler credentials postgres/db -n tenant-acme

  # Connect with them
  eval "$(chandler credentials postgres/db -o env)"
  psql "$POSTGRES_URI"`,
		Args: cobra.ExactArgs(1),
	}
	kube := kubeFlags(cmd)
	groupFlag(cmd, &group)
	cmd.Flags().StringVarP(&format, "output", "o", "table", "table, env or json")
	oneOf(cmd, "output", "table", "env", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		printer, err := credentials.NewPrinter(format)
		if err != nil {
			return err
		}
		cfg, err := kube.ToRESTConfig()
		if err != nil {
			return err
		}
		namespace, _, err := kube.ToRawKubeConfigLoader().Namespace()
		if err != nil {
			return err
		}
		details, err := credentials.Find(cmd.Context(), cfg, group, namespace, args[0])
		if err != nil {
			return err
		}
		return printer(cmd.OutOrStdout(), details)
	}
	return cmd
}
