package cli

import (
	"github.com/spf13/cobra"

	"github.com/chandler-io/chandler/internal/controller"
	"github.com/chandler-io/chandler/internal/server"
)

func serverBillingFlags(cmd *cobra.Command, opts *server.BillingOptions) {
	cmd.Flags().StringArray("usage-store", nil, "URL of a VictoriaMetrics that holds usage records")
}

func controllerBillingFlags(cmd *cobra.Command, opts *controller.BillingOptions) {
	cmd.Flags().StringArray("usage-store", nil, "URL of a VictoriaMetrics that holds usage records")
}
