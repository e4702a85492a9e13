// Package flux is the sandbox's stand-in for Flux. It installs charts for real with the Helm SDK, and
// reports on HelmReleases and their sources as Flux does. It is not for production: docs/sandbox.md lists what it lacks.
package flux

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io/fs"
	"log/slog"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/go-logr/logr"
	"helm.sh/helm/v4/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

const (
	fieldManager = "helm-controller"
	// workers is helm-controller's default. As there, each is held for as long as Helm waits.
	workers = 4
	// waitInterval is how soon a release looks again for a source or a dependency.
	waitInterval = 2 * time.Second
)

//go:embed crds/*.yaml
var crdFiles embed.FS

// CRDs returns Flux's CRDs for Helm releases and their sources.
func CRDs() ([]*unstructured.Unstructured, error) {
	paths, err := fs.Glob(crdFiles, "crds/*.yaml")
	if err != nil {
		return nil, err
	}
	var crds []*unstructured.Unstructured
	for _, path := range paths {
		content, err := crdFiles.ReadFile(path)
		if err != nil {
			return nil, err
		}
		docs, err := manifest.Read(path, bytes.NewReader(content))
		if err != nil {
			return nil, err
		}
		for _, doc := range docs {
			crd := &unstructured.Unstructured{}
			if err := crd.UnmarshalJSON(doc.JSON); err != nil {
				return nil, err
			}
			crds = append(crds, crd)
		}
	}
	return crds, nil
}

// Run reconciles the cluster that $KUBECONFIG names until ctx ends.
func Run(ctx context.Context, healthAddress string) error {
	log.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	kube.ManagedFieldsManager = fieldManager
	scheme := runtime.NewScheme()
	cfg, err := config.GetConfig()
	if err := errors.Join(err, corev1.AddToScheme(scheme), helmv2.AddToScheme(scheme), sourcev1.AddToScheme(scheme)); err != nil {
		return err
	}
	cfg.QPS, cfg.WarningHandlerWithContext = -1, rest.NoWarnings{}
	mgr, err := manager.New(cfg, manager.Options{
		Scheme:                  scheme,
		HealthProbeBindAddress:  healthAddress,
		Metrics:                 metricsserver.Options{BindAddress: "0"},
		GracefulShutdownTimeout: new(2 * time.Second),
		Client:                  client.Options{FieldOwner: fieldManager},
	})
	if err != nil {
		return err
	}
	charts := newSources(mgr.GetClient(), mgr.GetAPIReader())
	releases := &releaseReconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), config: cfg, sources: charts}
	releases.events = mgr.GetEventRecorderFor(fieldManager) //nolint:staticcheck // Flux writes the older kind of Event too
	if err := errors.Join(charts.setUp(mgr), releases.setUp(ctx, mgr), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// controllerFor starts a controller that, like Flux's, wakes for a new generation or on request.
func controllerFor(mgr manager.Manager, object client.Object) *builder.Builder {
	requested := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return requestOf(e.ObjectOld) != requestOf(e.ObjectNew)
	}}
	return builder.ControllerManagedBy(mgr).
		For(object, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, requested))).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: workers,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](250*time.Millisecond, 10*time.Second),
		})
}

func requestOf(object client.Object) string {
	return object.GetAnnotations()[meta.ReconcileRequestAnnotation]
}
