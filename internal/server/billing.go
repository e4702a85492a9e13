package server

import (
	"context"
	"net/http"

	registry "k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/rest"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/internal/server/apps"
	"github.com/chandler-io/chandler/internal/server/billingapi"
	"github.com/chandler-io/chandler/internal/server/quote"
	"github.com/chandler-io/chandler/internal/server/usagereport"
)

// BillingOptions configures usage reports and quotes.
type BillingOptions struct {
	Stores victoria.Options
	// VCPURatio is a decimal, and must be the controller's.
	VCPURatio string
}

// configureBilling runs before the server is built, once cfg has its OpenAPI settings.
func configureBilling(cfg *genericapiserver.RecommendedConfig) {
	v2, v3 := cfg.OpenAPIConfig, cfg.OpenAPIV3Config
	v2.GetDefinitions, v3.GetDefinitions = billingapi.WithDefinitions(v2.GetDefinitions), billingapi.WithDefinitions(v3.GetDefinitions)
	v3.Definitions = nil // these were made in advance, and would be used in place of GetDefinitions
	v3.PostProcessSpec = billingapi.AnnounceFieldValidation
	buildChain := cfg.BuildHandlerChainFunc
	cfg.BuildHandlerChainFunc = func(next http.Handler, c *genericapiserver.Config) http.Handler {
		return usagereport.WithDeadlines(buildChain(usagereport.WithSending(next), c))
	}
}

func installBilling(ctx context.Context, engine *apps.Engine, host *rest.Config, opts Options) error {
	stores, err := opts.Billing.Stores.Open()
	if err != nil {
		return err
	}
	reports, err := usagereport.New(host, opts.Namespace, stores, engine.Server.Authorizer)
	if err != nil {
		return err
	}
	prices, err := newQuoteService(engine, opts.Billing)
	if err != nil {
		return err
	}
	go reports.Run(ctx)
	return engine.Server.InstallAPIGroup(billingapi.Group(map[string]registry.Storage{
		billingv1.Resource.Resource: reports,
		billingv1.Quotes.Resource:   quote.Quotes{Service: prices},
		billingv1.Catalogs.Resource: quote.Catalogs{Service: prices},
	}))
}

func newQuoteService(engine *apps.Engine, opts BillingOptions) (*quote.Service, error) {
	ratio, err := usage.ParseVCPURatio(opts.VCPURatio)
	if err != nil {
		return nil, err
	}
	rehearsals, err := engine.Rehearsals()
	if err != nil {
		return nil, err
	}
	return &quote.Service{
		Kinds: engine.Kinds, Rehearsals: rehearsals, Guard: engine.Guard(), Gate: engine.Gate(),
		Cluster: engine.Gate().Cluster.Client, Authorizer: engine.Server.Authorizer, VCPURatio: ratio,
	}, nil
}
