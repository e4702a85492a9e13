package controller

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/chandler-io/chandler/internal/controller/conversionpolicy"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
)

// setupVersions adds the reconciler of ConversionPolicies.
func setupVersions(mgr ctrl.Manager, opts Options) error {
	return conversionpolicy.Setup(mgr, webhook.Address{Namespace: opts.Namespace, Port: opts.ServerPort})
}
