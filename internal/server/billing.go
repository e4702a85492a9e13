package server

import (
	"context"

	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/rest"
)

// BillingOptions configures usage reports.
type BillingOptions struct{}

// configureBilling runs before the server is built, once cfg has its OpenAPI settings.
func configureBilling(cfg *genericapiserver.RecommendedConfig) {}

func installBilling(ctx context.Context, server *genericapiserver.GenericAPIServer, host *rest.Config, opts Options) error {
	return nil
}
