// Package access keeps, for each application, what its users may see of it: a Role that names its
// exposed objects, the monitors that its definition asks for, and the annotation that feeds its status.
package access

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
)

// ownerRecheck is how often chains of owners are walked again. Owners can be of any kind, so they are not watched.
const ownerRecheck = 2 * time.Minute

type reconciler struct {
	// client writes, and reads the trimmed cache of exposed objects, monitors and RBAC objects.
	client client.Client
	// shared is the manager's cache, which has the releases and definitions.
	shared client.Reader
	// live reads owners from the API server.
	live  client.Reader
	group string
}

// application is a release with the served form of its definition. Both are the cache's, and read-only.
type application struct {
	release    *helmv2.HelmRelease
	definition *cozyv1.ApplicationDefinition
}

func (a application) subject() definition.Subject {
	id, _ := release.Identify(a.release)
	return definition.Subject{Name: id.Name, Namespace: a.release.Namespace, Kind: id.Kind, Release: a.release.Name}
}

// ownedMeta returns the metadata of an object that goes when the release does.
func (a application) ownedMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: a.release.Namespace, Name: name,
		Labels: map[string]string{appsv1.KindLabel: a.subject().Kind, appsv1.NameLabel: a.subject().Name},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind,
			Name: a.release.Name, UID: a.release.UID, Controller: ptr.To(true),
		}},
	}
}

// Reconcile takes the key of a HelmRelease. A release that has lost its definition exposes nothing, but
// keeps its monitors, since it still runs and is still billed.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	hr := &helmv2.HelmRelease{}
	if err := r.shared.Get(ctx, req.NamespacedName, hr, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	definitions, err := r.definitions(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	app, ok := r.application(hr, definitions)
	if !ok || hr.DeletionTimestamp != nil {
		return reconcile.Result{}, r.revoke(ctx, req.NamespacedName)
	}
	return r.sync(ctx, app)
}

func (r *reconciler) sync(ctx context.Context, app application) (reconcile.Result, error) {
	monitors, err := Monitors(ctx, r.client, app.release)
	if err != nil {
		return reconcile.Result{}, err
	}
	// The errors of monitors and of owners are returned last, so that the Role and the annotation are still written.
	monitors, monitorErr := r.syncMonitors(ctx, app, monitors)
	previous := release.ReadObserved(app.release)
	owners := ownership.NewChecker(r.live, app.release)
	owners.Applications = r.shared
	resources, exposeErr := r.exposed(ctx, app, owners, previous.Resources)
	for _, monitor := range monitors {
		resources = append(resources, appsv1.ExposedResource{Kind: monitorKind.Kind, Name: monitor.Name})
	}
	// The Role comes first, so that whatever the status lists can be read.
	if err = r.grant(ctx, app, resources); err == nil {
		observed := release.Observed{Resources: resources}
		if !release.ReadHealth(app.release).Judged() {
			observed.WorkloadsReady = previous.WorkloadsReady
		}
		err = r.annotate(ctx, app.release, observed)
	}
	if err = errors.Join(err, monitorErr, exposeErr); err != nil || !owners.ReadOwners() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: ownerRecheck}, nil
}

// definitions returns the served form of each definition, by kind.
func (r *reconciler) definitions(ctx context.Context) (map[string]*cozyv1.ApplicationDefinition, error) {
	var list cozyv1.ApplicationDefinitionList
	if err := r.shared.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	byKind := make(map[string]*cozyv1.ApplicationDefinition, len(list.Items))
	for i := range list.Items {
		if served := list.Items[i].Served(); served != nil {
			byKind[served.Spec.Application.Kind] = served
		}
	}
	return byKind, nil
}

func (r *reconciler) application(hr *helmv2.HelmRelease, definitions map[string]*cozyv1.ApplicationDefinition) (application, bool) {
	def := definitions[hr.Labels[appsv1.KindLabel]]
	return application{release: hr, definition: def}, def != nil && release.Belongs(hr, def, r.group)
}

// annotate stores the exposed objects on the release, if they have changed.
func (r *reconciler) annotate(ctx context.Context, hr *helmv2.HelmRelease, observed release.Observed) error {
	encoded := observed.Encode()
	if encoded == hr.Annotations[release.ObservedAnnotation] {
		return nil
	}
	var value *string // null removes the annotation
	if encoded != "" {
		value = &encoded
	}
	// The UID keeps the annotation off a new release of the same name.
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"uid": hr.UID, "annotations": map[string]*string{release.ObservedAnnotation: value},
	}})
	if err != nil {
		return err
	}
	target := metadataOf(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind))
	target.Namespace, target.Name = hr.Namespace, hr.Name
	if err := r.client.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch)); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
