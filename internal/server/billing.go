package server

import (
	"context"
	"net/http"

	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/internal/server/usagereport"
)

// BillingOptions configures usage reports.
type BillingOptions struct {
	Stores victoria.Options
}

// configureBilling runs before the server is built, once cfg has its OpenAPI settings.
func configureBilling(cfg *genericapiserver.RecommendedConfig) {
	v2, v3 := cfg.OpenAPIConfig, cfg.OpenAPIV3Config
	v2.GetDefinitions, v3.GetDefinitions = usagereport.WithDefinitions(v2.GetDefinitions), usagereport.WithDefinitions(v3.GetDefinitions)
	v3.Definitions = nil // these were made in advance, and would be used in place of GetDefinitions
	buildChain := cfg.BuildHandlerChainFunc
	cfg.BuildHandlerChainFunc = func(next http.Handler, c *genericapiserver.Config) http.Handler {
		return usagereport.WithDeadlines(buildChain(usagereport.WithSending(next), c))
	}
}

func installBilling(ctx context.Context, server *genericapiserver.GenericAPIServer, host *rest.Config, opts Options) error {
	stores, err := opts.Billing.Stores.Open()
	if err != nil {
		return err
	}
	reports, err := usagereport.New(host, opts.Namespace, stores, server.Authorizer)
	if err != nil {
		return err
	}
	go reports.Run(ctx)
	return server.InstallAPIGroup(reports.Group())
}
