// Package seeding puts the built-in catalog, and the definitions of a config file, into the cluster.
package seeding

import (
	"context"
	"net/http"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/chandler-io/chandler/catalog"
	"github.com/chandler-io/chandler/internal/controller/single"
)

// SetupRepository serves the catalog's charts at address, on every replica, and keeps a HelmRepository
// that points at url. With no url it does neither.
func SetupRepository(mgr ctrl.Manager, namespace, address, url string) error {
	if url == "" {
		return nil
	}
	charts, err := catalog.NewRepository()
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, Handler: charts, ReadHeaderTimeout: 10 * time.Second}
	if err := mgr.Add(&manager.Server{Name: "catalog", Server: server}); err != nil {
		return err
	}
	repository, err := single.Watch(mgr, &sourcev1.HelmRepository{}, namespace, catalog.RepositoryName)
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named("catalog").WithOptions(single.Backoff()).
		WatchesRawSource(single.AtStart).WatchesRawSource(repository.Changes()).
		Complete(reconcile.Func(func(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
			source := &sourcev1.HelmRepository{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: catalog.RepositoryName}}
			_, err := controllerutil.CreateOrPatch(ctx, mgr.GetClient(), source, func() error {
				// Flux is asked to fetch at once when an upgrade of Chandler has brought new charts.
				if source.Annotations[digestAnnotation] != charts.Digest() {
					metav1.SetMetaDataAnnotation(&source.ObjectMeta, digestAnnotation, charts.Digest())
					metav1.SetMetaDataAnnotation(&source.ObjectMeta, meta.ReconcileRequestAnnotation, charts.Digest())
				}
				source.Spec.URL, source.Spec.Interval = url, metav1.Duration{Duration: time.Minute}
				return nil
			})
			return ctrl.Result{}, err
		}))
}
