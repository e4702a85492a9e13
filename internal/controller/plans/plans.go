// Package plans keeps the plan on each release true. The server records it with every edit of a spec, so this is for
// what the server does not see: a changed definition, values that were written past it, and a change of plan that
// never takes effect.
package plans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/served"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/values"
)

// retryAfter is how long a release whose plan cannot be worked out is left alone.
const retryAfter = time.Minute

var errUnread = errors.New("the application cannot be read")

type reconciler struct {
	client   client.Client
	apps     dynamic.Interface
	events   events.Recorder
	platform definition.Platform
	kinds    *served.Kinds
}

// Setup adds the reconciler to a manager.
func Setup(mgr manager.Manager, platform definition.Platform, kinds *served.Kinds) error {
	apps, err := dynamic.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	r := &reconciler{client: mgr.GetClient(), apps: apps, events: events.NewRecorder(mgr), platform: platform, kinds: kinds}
	newForm := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(*cozyv1.ApplicationDefinition).Served(), e.ObjectNew.(*cozyv1.ApplicationDefinition).Served()
		return before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation
	}}
	return builder.ControllerManagedBy(mgr).Named("plans").
		For(&helmv2.HelmRelease{}).
		Watches(&cozyv1.ApplicationDefinition{}, handler.EnqueueRequestsFromMapFunc(r.releasesOf), builder.WithPredicates(newForm)).
		Complete(r)
}

func (r *reconciler) releasesOf(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	kind := object.(*cozyv1.ApplicationDefinition).Spec.Application.Kind
	var releases helmv2.HelmReleaseList
	// The cache fails only when the process is stopping.
	_ = r.client.List(ctx, &releases, client.MatchingLabels{appsv1.KindLabel: kind}, client.UnsafeDisableDeepCopy)
	for i := range releases.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&releases.Items[i])})
	}
	return requests
}

// Reconcile takes the key of a HelmRelease.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (result reconcile.Result, _ error) {
	hr := &helmv2.HelmRelease{}
	if err := r.client.Get(ctx, req.NamespacedName, hr, client.UnsafeDisableDeepCopy); err != nil {
		return result, client.IgnoreNotFound(err)
	}
	had, _ := release.ReadPlan(hr) // a damaged record is replaced
	name, now := had.Name, time.Now()
	if def := served.Definition(ctx, r.client, hr); def != nil && release.Belongs(hr, def.Served(), r.platform.APIGroup()) {
		var err error
		if name, err = r.evaluate(ctx, hr, def.Served()); errors.Is(err, errUnread) {
			return result, err // an outage of the server says nothing about the plan
		}
		if err != nil {
			name, result.RequeueAfter = cmp.Or(had.Name, cozyv1.UnknownPlan), retryAfter
			klog.FromContext(ctx).Error(err, "Cannot work out an application's plan", "billedAs", name)
			r.events.Record(hr, events.PlanUnknown, "Its plan cannot be worked out, and is billed as %q: %v", name, err)
		}
	}
	plan := had.Named(name, now).Reviewed(hr, now)
	if plan.Since.IsZero() {
		return result, nil
	}
	if !plan.Deadline.IsZero() && !plan.Lapsed {
		result.RequeueAfter = cmp.Or(result.RequeueAfter, plan.Deadline.Sub(now))
	}
	err := r.store(ctx, hr, plan)
	if err == nil && plan.Lapsed && !had.Lapsed {
		r.events.Record(hr, events.PlanLapsed, "It has not become ready on the plan %q, and pays for what it holds until it does", plan.Name)
	}
	if err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return result, nil // the release's next event brings it back
	}
	return reconcile.Result{}, err
}

func (r *reconciler) store(ctx context.Context, hr *helmv2.HelmRelease, plan release.Plan) error {
	next := hr.DeepCopy()
	plan.Store(next)
	patch, err := release.Patch(hr, next)
	if err != nil || patch == nil {
		return err
	}
	return r.client.Patch(ctx, next, client.RawPatch(types.JSONPatchType, patch))
}

// evaluate returns the plan that a served definition gives a release.
func (r *reconciler) evaluate(ctx context.Context, hr *helmv2.HelmRelease, def *cozyv1.ApplicationDefinition) (string, error) {
	if def.Spec.Plan == "" {
		return "", nil
	}
	kind := r.kinds.Of(ctx, hr)
	if kind == nil {
		return "", fmt.Errorf("definition %q cannot be served", def.Name)
	}
	return release.PlanOf(hr, kind, func() (values.Tree, error) { return r.convertedSpec(ctx, hr, kind) })
}

// convertedSpec has the server show an application in the storage version.
func (r *reconciler) convertedSpec(ctx context.Context, hr *helmv2.HelmRelease, kind *definition.Kind) (values.Tree, error) {
	id, _ := release.Identify(hr)
	resource := schema.GroupVersionResource{Group: id.Group, Version: kind.StorageVersion, Resource: kind.Definition.Spec.Application.Plural}
	app, err := r.apps.Resource(resource).Namespace(hr.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("%w in %s: %w", errUnread, kind.StorageVersion, err)
	}
	spec, _, err := unstructured.NestedMap(app.Object, "spec")
	return spec, err
}
