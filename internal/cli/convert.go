package cli

import (
	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/evolve/convert"
)

func newConvertCommand() *cobra.Command {
	var options convert.Options
	cmd := &cobra.Command{
		Use:   "convert -f FILE --to VERSION [--rules FILE]",
		Short: "Print manifests in another API version",
		Long: `Print manifests in another API version, without a cluster.

The rules come from an ApplicationDefinition, or from a CRD and its ConversionPolicy, in --rules or among the
manifests. Documents of other kinds are printed unchanged. Comments are not kept.`,
		Example: `  chandler convert -f examples/crontab/objects.yaml --to v1 --rules examples/crontab/crd.yaml`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return convert.Run(cmd.Context(), options, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	groupFlag(cmd, &options.Group)
	cmd.Flags().StringArrayVarP(&options.Files, "filename", "f", nil, "manifests to convert; - is standard input; may be repeated")
	cmd.Flags().StringArrayVar(&options.Rules, "rules", nil, "file with a definition, a CRD or a ConversionPolicy; may be repeated")
	cmd.Flags().StringVar(&options.To, "to", "", "version to convert to; as GROUP/VERSION, only that group is converted")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return cmd
}
