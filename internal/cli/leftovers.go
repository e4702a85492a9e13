package cli

import (
	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/status"
)

func newLeftoversCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "leftovers",
		Short: "List the volumes and load balancers that deleted applications have left",
		Long:  "List the volumes and load balancers that are still billed and that no application has. A tenant's admin may delete them.",
		Example: `  chandler leftovers -n tenant-acme
  kubectl delete -n tenant-acme pvc/data-postgres-db-0`,
		Args: cobra.NoArgs,
	}
	flags := kubeFlags(cmd)
	all := cmd.Flags().BoolP("all-namespaces", "A", false, "list every namespace")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := flags.ToRESTConfig()
		namespace := ""
		if err == nil && !*all {
			namespace, _, err = flags.ToRawKubeConfigLoader().Namespace()
		}
		if err != nil {
			return err
		}
		client, err := kube.NewClient(config)
		if err != nil {
			return err
		}
		leftovers, err := status.Leftovers(cmd.Context(), client, namespace)
		if err != nil {
			return printable(err)
		}
		return status.PrintLeftovers(cmd.OutOrStdout(), cmd.ErrOrStderr(), leftovers)
	}
	return cmd
}
