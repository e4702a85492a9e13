// Package apiservice keeps one APIService for each version that the server has something to serve in.
package apiservice

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/certs"
	"github.com/chandler-io/chandler/internal/controller/certificate"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/single"
	"github.com/chandler-io/chandler/internal/definition"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	managedBy      = "chandler"
	// ownerRole is a cluster-scoped object of Chandler's chart. APIServices go when it does.
	ownerRole = "chandler-server"
	// refreshAnnotation changes to make the aggregator read discovery and OpenAPI again, which it
	// otherwise does once a minute.
	refreshAnnotation = "chandler.io/refresh"
	// settleTime is how long after a change the aggregator is made to read a second time. The first time,
	// it may have asked a replica that did not have the change yet.
	settleTime = 1500 * time.Millisecond
)

// Options says where the server is.
type Options struct {
	Namespace string
	Port      int32
	Platform  definition.Platform
}

// Setup adds the reconciler to a manager.
func Setup(mgr ctrl.Manager, opts Options, serving certificate.ServingSecret) error {
	return ctrl.NewControllerManagedBy(mgr).Named("apiservice").WithOptions(single.Backoff()).
		Watches(&cozyv1.ApplicationDefinition{}, single.Enqueue).
		Watches(&apiregistrationv1.APIService{}, single.Enqueue).
		WatchesRawSource(serving.Changes()).
		Complete(&reconciler{
			Options: opts, client: mgr.GetClient(), live: mgr.GetAPIReader(), serving: serving,
			prober: NewProber(mgr), events: events.NewRecorder(mgr), seen: map[string]sighting{},
		})
}

type reconciler struct {
	Options
	client  client.Client
	live    client.Reader
	serving certificate.ServingSecret
	prober  Prober
	events  events.Recorder
	seen    map[string]sighting
}

// sighting is a digest of the kinds that the server last had in one version, and when it first had them.
type sighting struct {
	digest string
	since  time.Time
}

func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	wanted, err := r.wanted(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	owner := &rbacv1.ClusterRole{}
	if err := r.live.Get(ctx, client.ObjectKey{Name: ownerRole}, owner); err != nil {
		return ctrl.Result{}, err
	}
	bundle, err := r.serving.Bundle(ctx)
	if err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var result ctrl.Result
	errs := []error{r.removeOthers(ctx, wanted)}
	for version, digests := range wanted {
		refresh, wait := r.refresh(ctx, version, digests)
		if wait > 0 && (result.RequeueAfter == 0 || wait < result.RequeueAfter) {
			result.RequeueAfter = wait
		}
		errs = append(errs, r.apply(ctx, version, owner, bundle, refresh))
	}
	if err := errors.Join(errs...); err != nil {
		return ctrl.Result{}, err
	}
	return result, nil
}

// wanted returns the versions to serve, each with the sorted form digests of its kinds.
func (r *reconciler) wanted(ctx context.Context) (map[schema.GroupVersion][]string, error) {
	var defs cozyv1.ApplicationDefinitionList
	if err := r.client.List(ctx, &defs, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	wanted := map[schema.GroupVersion][]string{billingv1.GroupVersion: nil}
	for i := range defs.Items {
		def := defs.Items[i].Served()
		// An APIService with nothing behind it would be unavailable, which holds up the deletion of every namespace.
		if def == nil || definition.Unservable(&defs.Items[i]) {
			continue
		}
		settings, _ := definition.Resolve(def, r.Platform)
		for _, name := range definition.ServedVersions(def) {
			version := schema.GroupVersion{Group: r.Platform.APIGroup(), Version: name}
			wanted[version] = append(wanted[version], settings.FormDigest())
			slices.Sort(wanted[version])
		}
	}
	return wanted, nil
}

// refresh returns the value for refreshAnnotation, if it knows one, and how soon to look again.
func (r *reconciler) refresh(ctx context.Context, version schema.GroupVersion, wanted []string) (string, time.Duration) {
	if len(wanted) == 0 {
		return "", 0
	}
	served, err := r.prober.Digests(ctx, version)
	if err != nil {
		return "", time.Second
	}
	seen := r.seen[version.Version]
	if digest := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, served))); digest != seen.digest {
		seen = sighting{digest: digest, since: time.Now()}
		r.seen[version.Version] = seen
	}
	value, wait := seen.digest+"-settled", settleTime-time.Since(seen.since)
	if wait > 0 {
		value = seen.digest
	}
	if !slices.Equal(served, wanted) {
		wait = 250 * time.Millisecond
	}
	return value, wait
}

func (r *reconciler) apply(ctx context.Context, version schema.GroupVersion, owner *rbacv1.ClusterRole, bundle []byte, refresh string) error {
	service := &apiregistrationv1.APIService{ObjectMeta: metav1.ObjectMeta{Name: version.Version + "." + version.Group}}
	result, err := controllerutil.CreateOrPatch(ctx, r.client, service, func() error {
		if service.ResourceVersion != "" && !r.ours(service) {
			return fmt.Errorf("APIService %s belongs to another server; delete it to let Chandler serve %s", service.Name, version)
		}
		metav1.SetMetaDataLabel(&service.ObjectMeta, managedByLabel, managedBy)
		if refresh != "" {
			metav1.SetMetaDataAnnotation(&service.ObjectMeta, refreshAnnotation, refresh)
		}
		service.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: owner.Name, UID: owner.UID,
		}}
		service.Spec = apiregistrationv1.APIServiceSpec{
			Group: version.Group, Version: version.Version, CABundle: bundle,
			Service: &apiregistrationv1.ServiceReference{Namespace: r.Namespace, Name: certs.ServiceName, Port: &r.Port},
			// Above CRDs' 1000, so that a bare "postgres" means ours. Equal priorities order versions as for a CRD.
			GroupPriorityMinimum: 1100, VersionPriority: 100,
		}
		return nil
	})
	if result == controllerutil.OperationResultCreated {
		r.events.Record(service, events.Created, "Requests for %s go to Service %s/%s.", version, r.Namespace, certs.ServiceName)
	}
	return client.IgnoreAlreadyExists(err)
}

func (r *reconciler) ours(service *apiregistrationv1.APIService) bool {
	target := service.Spec.Service
	return target != nil && target.Namespace == r.Namespace && target.Name == certs.ServiceName
}

// removeOthers deletes APIServices that have nothing behind them, since an unavailable one blocks namespace deletion.
func (r *reconciler) removeOthers(ctx context.Context, wanted map[schema.GroupVersion][]string) error {
	var services apiregistrationv1.APIServiceList
	if err := r.client.List(ctx, &services); err != nil {
		return err
	}
	for i := range services.Items {
		service := &services.Items[i]
		version := schema.GroupVersion{Group: service.Spec.Group, Version: service.Spec.Version}
		if _, keep := wanted[version]; keep || !r.ours(service) {
			continue
		}
		err := r.client.Delete(ctx, service)
		if err == nil {
			r.events.Record(service, events.Removed, "No definition has a kind in %s any more.", version)
		} else if !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
