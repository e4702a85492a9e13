package cli

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chandler-io/chandler/internal/define"
)

func newDefineCommand() *cobra.Command {
	var opts define.Options
	var config string
	cmd := &cobra.Command{
		Use:   "define CHART --kind KIND",
		Short: "Print the definition that turns a Helm chart into a kind",
		Long: `Print the definition that turns a Helm chart into a kind, ready for kubectl apply.

CHART is a folder, an archive, an oci:// reference, a name in the repository given by --repo, or REPO/NAME
for a repository added with "helm repo add". What was proposed, widened or left out goes to standard error.
No cluster is needed.`,
		Example: `  # Offer a public chart, with its Flux source
  chandler define podinfo --repo https://stefanprodan.github.io/podinfo --kind Podinfo | kubectl apply -f -

  # Let tenants choose two values, and fix another for them
  chandler define oci://registry.example.com/charts/cache --version 1.x --kind Cache \
    --expose replicas,storage.size --set storage.class=fast

  # Read the chart from a folder, and have Flux get it from a source that exists
  chandler define ./charts/wiki --kind Wiki --source HelmRepository/internal.flux-system

  # Print the definitions that a config file stands for
  chandler define --config config.yaml`,
		Args: checkDefineArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("config") {
				return define.Config(config, cmd.OutOrStdout())
			}
			slog.SetDefault(slog.New(slog.DiscardHandler)) // Helm logs each trial rendering
			if cmd.Flags().Changed("worker") {
				return define.Work(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
			}
			worker, err := renderWorker()
			if err != nil {
				return err
			}
			opts.Chart, opts.Worker = args[0], worker
			return define.Chart(cmd.Context(), opts, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	defineFlags(cmd.Flags(), &opts)
	cmd.Flags().StringVar(&config, "config", "", "print the definitions of this config file, in place of a chart's")
	cmd.Flags().Bool("worker", false, "be the process in which define renders a chart")
	cmd.Flags().Lookup("worker").Hidden = true
	return cmd
}

func defineFlags(flags *pflag.FlagSet, opts *define.Options) {
	flags.SortFlags = false
	flags.StringVar(&opts.Kind, "kind", "", "name of the kind, such as Postgres")
	flags.StringVar(&opts.Plural, "plural", "", "plural of the kind, in lower case (default by the rules of English)")
	flags.StringVar(&opts.Prefix, "prefix", "", "what release names start with (default the kind in lower case, and a dash)")
	flags.StringVar(&opts.Category, "category", "", "heading of the kind in the console's catalog")
	flags.StringSliceVar(&opts.Expose, "expose", nil, "offer tenants only these values, such as replicas,storage.size")
	flags.BoolVar(&opts.All, "all", false, "offer every value, even those that install arbitrary objects")
	flags.StringArrayVar(&opts.Set, "set", nil, "fix a value for all tenants, as PATH=VALUE")
	flags.StringArrayVar(&opts.SetString, "set-string", nil, "like --set, but the value is always text")
	flags.StringArrayVarP(&opts.ValuesFiles, "values", "f", nil, "fix the values in this YAML file for all tenants")
	flags.StringVar(&opts.Repository, "repo", "", "URL of the Helm repository that holds CHART")
	flags.StringVar(&opts.Version, "version", "", "chart version, or a range for the kind to follow (default the newest, pinned)")
	flags.BoolVar(&opts.PlainHTTP, "plain-http", false, "reach the OCI registry without TLS")
	flags.BoolVar(&opts.FetchRefs, "fetch-refs", false, "download what a remote $ref in the chart's schema points to")
	flags.StringVar(&opts.Source, "source", "", "use this Flux source, as KIND/NAME.NAMESPACE, and print none")
	flags.StringVar(&opts.ChartPath, "chart-path", "", "path of the chart in a GitRepository or Bucket (default CHART)")
	flags.StringVarP(&opts.Namespace, "namespace", "n", "chandler-system", "namespace of the Flux source")
	clusterFlags(flags, &opts.Cluster)
}

func checkDefineArgs(cmd *cobra.Command, args []string) error {
	flags := cmd.Flags()
	expose, _ := flags.GetStringSlice("expose")
	switch {
	case flags.Changed("config") && (len(args) > 0 || flags.NFlag() > 1):
		return errors.New("--config takes no chart and no other flag")
	case flags.Changed("config"), flags.Changed("worker"):
		return nil
	case len(args) != 1:
		return fmt.Errorf("give one chart, not %d; see %s --help", len(args), cmd.CommandPath())
	case !flags.Changed("kind"):
		return errors.New("--kind is required: the name of the new kind, such as Postgres")
	case flags.Changed("expose") && flags.Changed("all"):
		return errors.New("give --expose or --all, not both")
	case flags.Changed("expose") && len(expose) == 0:
		return errors.New("--expose is empty; without it tenants are offered nearly every value")
	}
	return nil
}
