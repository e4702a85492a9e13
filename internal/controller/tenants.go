package controller

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/chandler-io/chandler/internal/controller/access"
	"github.com/chandler-io/chandler/internal/controller/grant"
	"github.com/chandler-io/chandler/internal/controller/roles"
)

// setupTenants adds the reconcilers that decide who may do and see what.
func setupTenants(mgr ctrl.Manager, opts Options) error {
	cluster, err := grant.NewCluster(mgr)
	if err != nil {
		return err
	}
	// Indexes are added before the caches start, so nothing here waits.
	ctx, group := context.Background(), opts.Platform.APIGroup()
	return errors.Join(
		roles.SetupKinds(mgr, cluster, group),
		roles.SetupNamespaces(ctx, mgr, cluster),
		access.Setup(ctx, mgr, cluster, group),
	)
}
