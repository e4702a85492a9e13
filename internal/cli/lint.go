package cli

import (
	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/evolve/lint"
)

func newLintCommand() *cobra.Command {
	var options lint.Options
	var live bool
	cmd := &cobra.Command{
		Use:   "lint FILE... [--against OLD]",
		Short: "Check definitions, CRDs and conversion policies",
		Long: `Check ApplicationDefinitions, CRDs and ConversionPolicies, and send generated objects through their rules.
Objects in the files are validated and converted to every served version. No cluster is needed, except by --live.

The exit status is 1 if there is an error, which includes each breaking change found by --against.`,
		Example: `  chandler lint examples/crontab/*.yaml
  git show main:definition.yaml | chandler lint definition.yaml --against -
  chandler lint definition.yaml --chart ./charts/wiki
  chandler lint definition.yaml --live`,
		Args: cobra.MinimumNArgs(1),
	}
	kube := kubeFlags(cmd)
	groupFlag(cmd, &options.Group)
	cmd.Flags().StringArrayVar(&options.Against, "against", nil, "earlier form of the files, to find breaking changes; may be repeated")
	cmd.Flags().BoolVar(&live, "live", false, "also try the files' schemas and rules on the cluster's objects")
	cmd.Flags().BoolVar(&options.Strict, "strict", false, "fail on warnings too")
	chartCheck := chartFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.CheckChart, err = chartCheck(); err != nil {
			return err
		}
		if options.Files = args; live {
			if options.Cluster, err = kube.ToRESTConfig(); err != nil {
				return err
			}
		}
		return lint.Run(cmd.Context(), options, cmd.OutOrStdout())
	}
	return cmd
}
