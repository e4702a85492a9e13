package controller

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/chandler-io/chandler/internal/controller/acceptance"
	"github.com/chandler-io/chandler/internal/controller/apiservice"
	"github.com/chandler-io/chandler/internal/controller/certificate"
	"github.com/chandler-io/chandler/internal/controller/rollout"
	"github.com/chandler-io/chandler/internal/controller/seeding"
)

// setupKinds adds what it takes to serve definitions as kinds.
func setupKinds(mgr ctrl.Manager, opts Options) error {
	return errors.Join(
		certificate.Setup(mgr, opts.Namespace),
		apiservice.Setup(mgr, apiservice.Options{Namespace: opts.Namespace, Port: opts.ServerPort, Platform: opts.Platform}),
		acceptance.Setup(mgr, opts.Platform),
		rollout.Setup(mgr, opts.Platform, opts.RolloutRate),
		seeding.SetupRepository(mgr, opts.Namespace, opts.CatalogAddress, opts.CatalogURL),
		seeding.SetupDefinitions(mgr, seeding.Options{Namespace: opts.Namespace, Catalog: opts.SeedCatalog, ConfigFile: opts.ConfigFile}),
	)
}
