// Package controller wires the reconcilers into one leader-elected process.
package controller

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/meter"
	"github.com/chandler-io/chandler/internal/controller/acceptance"
	"github.com/chandler-io/chandler/internal/controller/access"
	"github.com/chandler-io/chandler/internal/controller/accounts"
	"github.com/chandler-io/chandler/internal/controller/apiservice"
	"github.com/chandler-io/chandler/internal/controller/backups"
	"github.com/chandler-io/chandler/internal/controller/certificate"
	"github.com/chandler-io/chandler/internal/controller/conversionpolicy"
	"github.com/chandler-io/chandler/internal/controller/grant"
	"github.com/chandler-io/chandler/internal/controller/leftovers"
	"github.com/chandler-io/chandler/internal/controller/operations"
	"github.com/chandler-io/chandler/internal/controller/payers"
	"github.com/chandler-io/chandler/internal/controller/plans"
	"github.com/chandler-io/chandler/internal/controller/protection"
	"github.com/chandler-io/chandler/internal/controller/readiness"
	"github.com/chandler-io/chandler/internal/controller/roles"
	"github.com/chandler-io/chandler/internal/controller/rollout"
	"github.com/chandler-io/chandler/internal/controller/seeding"
	"github.com/chandler-io/chandler/internal/controller/served"
	"github.com/chandler-io/chandler/internal/controller/suspension"
	"github.com/chandler-io/chandler/internal/controller/tenants"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube/scheme"
	"github.com/chandler-io/chandler/internal/release"
)

// Options configures the controller process.
type Options struct {
	// Namespace is Chandler's own.
	Namespace string
	Platform  definition.Platform
	// ServerPort is the port of the server's Service.
	ServerPort int32

	HealthAddress, MetricsAddress string
	LeaderElect                   bool

	// CatalogAddress is where the catalog's charts are served, and CatalogURL how Flux reaches that.
	CatalogAddress, CatalogURL string
	// SeedCatalog creates the catalog's definitions.
	SeedCatalog bool
	// CatalogKinds narrows that to some of them.
	CatalogKinds []string
	// CatalogValues are fixed for the charts of the catalog's services.
	CatalogValues map[string]string
	// ConfigFile, if set, lists definitions to keep in step with.
	ConfigFile string
	// RolloutRate is how many releases a second may be brought up to their definitions.
	RolloutRate float64

	Billing BillingOptions
}

// Run runs the controller until ctx ends.
func Run(ctx context.Context, cfg *rest.Config, opts Options) error {
	ctrl.SetLogger(klog.Background())
	shipped, err := seeding.NewCatalog(opts.Namespace, opts.CatalogValues)
	if err != nil {
		return err
	}
	metering, err := opts.Billing.meterOptions(opts.Namespace)
	if err != nil {
		return err
	}
	mgr, err := newManager(cfg, opts)
	if err != nil {
		return err
	}
	grants, err := grant.NewCluster(mgr)
	if err != nil {
		return err
	}
	serving, err := certificate.WatchServingSecret(mgr, opts.Namespace)
	if err != nil {
		return err
	}
	usageMeter, err := meter.New(cfg, metrics.Registry, metering)
	if err != nil {
		return err
	}
	charts, err := seeding.SetupRepository(mgr, seeding.RepositoryOptions{
		Catalog: shipped, Platform: opts.Platform, Address: opts.CatalogAddress, URL: opts.CatalogURL, Seeds: opts.SeedCatalog,
	})
	if err != nil {
		return err
	}
	group, kinds := opts.Platform.APIGroup(), served.NewKinds(mgr.GetClient(), opts.Platform)
	err = errors.Join(
		// Serving definitions as kinds.
		certificate.Setup(mgr, opts.Namespace, serving),
		apiservice.Setup(mgr, apiservice.Options{Namespace: opts.Namespace, Port: opts.ServerPort, Platform: opts.Platform}, serving),
		acceptance.Setup(mgr, grants.GetClient(), opts.Namespace, opts.Platform),
		rollout.Setup(mgr, rollout.Options{Platform: opts.Platform, PerSecond: opts.RolloutRate, Published: charts.Published}),
		seeding.SetupDefinitions(mgr, seeding.Options{Catalog: shipped, Seeds: opts.SeedCatalog, Kinds: opts.CatalogKinds, ConfigFile: opts.ConfigFile}),
		// Who may do and see what.
		roles.SetupKinds(mgr, grants, group),
		roles.SetupNamespaces(ctx, mgr, grants),
		access.Setup(ctx, mgr, grants, group),
		leftovers.Setup(mgr, grants),
		accounts.Setup(ctx, mgr, grants),
		// Resellers' quotas, and suspensions.
		tenants.Setup(ctx, mgr, grants, kinds),
		suspension.Setup(mgr, grants, kinds),
		// Whether each application is ready, and why not.
		readiness.Setup(ctx, mgr, grants, opts.Platform),
		// What applications and namespaces need of their backups.
		backups.Setup(ctx, mgr),
		// Pauses, restarts and protection.
		operations.Setup(mgr, opts.Platform),
		protection.Setup(ctx, mgr, grants),
		// Versions of ordinary CRDs.
		conversionpolicy.Setup(mgr, webhook.Address{Namespace: opts.Namespace, Port: opts.ServerPort}, serving),
		// Workloads and their usage.
		plans.Setup(mgr, opts.Platform, kinds),
		mgr.Add(usageMeter),
		payers.Setup(ctx, mgr, grants),
		addHealthChecks(mgr, grants.GetCache(), serving),
	)
	if err != nil {
		return fmt.Errorf("setting up the controller: %w", err)
	}
	return mgr.Start(ctx)
}

func newManager(cfg *rest.Config, opts Options) (ctrl.Manager, error) {
	applications, err := labels.Parse(appsv1.KindLabel + "," + appsv1.GroupLabel + "=" + opts.Platform.APIGroup())
	if err != nil {
		return nil, err
	}
	return ctrl.NewManager(cfg, ctrl.Options{
		Scheme:                        scheme.New(),
		HealthProbeBindAddress:        opts.HealthAddress,
		Metrics:                       metricsserver.Options{BindAddress: opts.MetricsAddress},
		LeaderElection:                opts.LeaderElect,
		LeaderElectionID:              "chandler-controller",
		LeaderElectionNamespace:       opts.Namespace,
		LeaderElectionLabels:          leaseLabels(),
		LeaderElectionReleaseOnCancel: true,
		Cache: cache.Options{
			DefaultTransform: cache.TransformStripManagedFields(),
			ByObject: map[client.Object]cache.ByObject{
				&helmv2.HelmRelease{}:           {Label: applications, Transform: trimRelease},
				&chandlerv1.ApplicationBackup{}: {Transform: backups.Trim},
				&cozyv1.Workload{}:              {Transform: trimWorkload},
				&corev1.ServiceAccount{}:        {Namespaces: map[string]cache.Config{chandlerv1.AccountsNamespace: {}}},
			},
		},
		// Reading one of these must not start a watch of all of them.
		Client: client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{
			&corev1.Secret{}, &corev1.ConfigMap{}, &sourcev1.HelmRepository{},
		}}},
	})
}

// trimRelease drops what no reconciler reads. A cached release may therefore be patched, never updated.
func trimRelease(obj any) (any, error) {
	if hr, ok := obj.(*helmv2.HelmRelease); ok {
		hr.ManagedFields, hr.Status.History, hr.Status.Inventory = nil, release.TrimHistory(hr.Status.History), nil
		release.TrimMetadata(hr)
	}
	return obj, nil
}
