package server

import (
	"context"
	"errors"
	"net/http"

	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/conversion/webhook"
)

// installConversion adds the webhook. Paths under /convert/ need no credentials.
func installConversion(ctx context.Context, server *genericapiserver.GenericAPIServer, host *rest.Config, _ Options) error {
	policies, err := webhook.NewPolicies(host)
	if err != nil {
		return err
	}
	go policies.Run(ctx)
	server.Handler.NonGoRestfulMux.UnlistedHandlePrefix(webhook.PathPrefix, webhook.Source(policies.Converter))
	return server.AddReadyzChecks(healthz.NamedCheck("conversion-policies", func(*http.Request) error {
		if !policies.HasSynced() {
			return errors.New("ConversionPolicies have not been read yet")
		}
		return nil
	}))
}
