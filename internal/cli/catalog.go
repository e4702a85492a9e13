package cli

import (
	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/billing/estimate"
)

func newCatalogCommand() *cobra.Command {
	listing := estimate.Listing{Output: estimate.Table}
	cmd := &cobra.Command{
		Use:   "catalog",
		Short: "List what a tenant may order, and what it costs",
		Long:  "List the kinds that a namespace is offered, each with the cost of 730 hours of an application that sets no field.",
		Example: `  chandler catalog -n tenant-acme

  # The prices of CPU, storage and plans
  chandler catalog --prices`,
		Args: cobra.NoArgs,
	}
	cluster, flags := kubeFlags(cmd), cmd.Flags()
	flags.BoolVar(&listing.All, "all", false, "add the kinds that need something which the cluster lacks")
	flags.BoolVar(&listing.Prices, "prices", false, "list the prices in place of the kinds; JSON always has both")
	flags.VarP(&listing.Output, "output", "o", "table or json")
	oneOf(cmd, "output", "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := newQuoteClient(cluster)
		if err != nil {
			return err
		}
		namespace, _, err := cluster.ToRawKubeConfigLoader().Namespace()
		if err != nil {
			return err
		}
		catalog, err := c.Catalog(cmd.Context(), namespace)
		if err != nil {
			return printable(err)
		}
		notes, err := listing.Print(cmd.OutOrStdout(), catalog)
		printNotes(cmd, notes)
		return err
	}
	return cmd
}
