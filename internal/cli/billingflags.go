package cli

import (
	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/billing/outbox"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/internal/controller"
	"github.com/chandler-io/chandler/internal/server"
)

func serverBillingFlags(cmd *cobra.Command, opts *server.BillingOptions) {
	storeFlags(cmd, &opts.Stores)
	cmd.Flags().StringVar(&opts.VCPURatio, "vcpu-ratio", "1", "vCPUs that estimates count for each requested CPU; give the controller's")
}

func controllerBillingFlags(cmd *cobra.Command, opts *controller.BillingOptions) {
	storeFlags(cmd, &opts.Stores)
	cmd.Flags().StringVar(&opts.VCPURatio, "vcpu-ratio", "1", "vCPUs billed for each requested CPU, from now on")
	cmd.Flags().IntVar(&opts.OutboxLimit, "usage-outbox-limit", outbox.DefaultLimit, "usage records that may wait in etcd for a store")
}

func storeFlags(cmd *cobra.Command, opts *victoria.Options) {
	cmd.Flags().StringArrayVar(&opts.URLs, "usage-store", nil, "URL of a single-node VictoriaMetrics for usage records; may be repeated")
	cmd.Flags().StringVar(&opts.ConfigFile, "usage-store-config", "", "file of further stores, such as clusters and those that need TLS or credentials")
}
