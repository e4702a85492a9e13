package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/controller"
)

func newControllerCommand() *cobra.Command {
	var opts controller.Options
	cmd := &cobra.Command{
		Use:   "controller",
		Short: "Run the reconcilers of definitions, access, workloads and usage",
		Example: `  # Keep the definitions of a config file in the cluster, in place of the catalog's
  chandler controller --config kinds.yaml --seed-catalog=false`,
		Args: cobra.NoArgs,
	}
	shared, flags := processFlags(cmd), cmd.Flags()
	flags.Int32Var(&opts.ServerPort, "server-port", 443, "port of Service chandler-server")
	flags.StringVar(&opts.HealthAddress, "health-address", "0", `address for /healthz and /readyz; "0" is none`)
	flags.StringVar(&opts.MetricsAddress, "metrics-address", "0", `address for /metrics; "0" is none`)
	flags.BoolVar(&opts.LeaderElect, "leader-elect", true, "let one replica work at a time")
	flags.StringVar(&opts.CatalogAddress, "catalog-address", "127.0.0.1:8082", "address at which to serve the catalog's charts")
	flags.StringVar(&opts.CatalogURL, "catalog-url", "", "URL by which Flux reaches --catalog-address; without it no charts are served")
	flags.BoolVar(&opts.SeedCatalog, "seed-catalog", true, "create the catalog's definitions")
	flags.StringSliceVar(&opts.CatalogKinds, "catalog-kinds", nil, "which of the catalog's services to create, such as postgres,redis; the default is all")
	flags.StringToStringVar(&opts.CatalogValues, "catalog-values", nil, "settings of the catalog's services, such as imageRegistry=mirror.example.com,sentinelSize=10Gi")
	flags.StringVar(&opts.ConfigFile, "config", "", "file of definitions to keep in the cluster")
	flags.Float64Var(&opts.RolloutRate, "rollout-rate", 5, "releases a second that may be brought up to a changed definition")
	controllerBillingFlags(cmd, &opts.Billing)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, platform, err := shared.start(cmd.Context())
		if err != nil {
			return err
		}
		opts.Namespace, opts.Platform = shared.namespace, platform
		for i, kind := range opts.CatalogKinds {
			opts.CatalogKinds[i] = strings.ToLower(kind)
		}
		return controller.Run(cmd.Context(), cfg, opts)
	}
	return cmd
}
