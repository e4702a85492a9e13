package rollout

import (
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/served"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

// guardRecheck is how often a deleted release that still has the guard finalizer is looked at again.
const guardRecheck = 10 * time.Second

// guardReconciler looks after the guard finalizer, which holds a HelmRelease while its application has
// finalizers. It puts back one that is missing, as after an uninstall of Chandler, and removes one that
// would block the deletion of its namespace for ever.
type guardReconciler struct {
	client client.Client
	live   client.Reader
	group  string
}

func setupGuard(mgr ctrl.Manager, platform definition.Platform) error {
	concerned := predicate.NewPredicateFuncs(func(hr client.Object) bool { return lacksGuard(hr) || heldByGuard(hr) })
	return ctrl.NewControllerManagedBy(mgr).Named("guard").
		For(&helmv2.HelmRelease{}, builder.WithPredicates(concerned)).
		Complete(&guardReconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), group: platform.APIGroup()})
}

func lacksGuard(hr client.Object) bool {
	return hr.GetDeletionTimestamp() == nil && !controllerutil.ContainsFinalizer(hr, release.GuardFinalizer) && release.HasFinalizers(hr)
}

func heldByGuard(hr client.Object) bool {
	return hr.GetDeletionTimestamp() != nil && controllerutil.ContainsFinalizer(hr, release.GuardFinalizer)
}

func (r *guardReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	hr := &helmv2.HelmRelease{}
	if err := r.client.Get(ctx, req.NamespacedName, hr); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	patch := client.MergeFromWithOptions(hr.DeepCopy(), client.MergeFromWithOptimisticLock{})
	switch {
	case lacksGuard(hr):
		controllerutil.AddFinalizer(hr, release.GuardFinalizer)
	case heldByGuard(hr):
		if abandoned, err := r.abandoned(ctx, hr); err != nil {
			return ctrl.Result{}, err
		} else if !abandoned {
			return ctrl.Result{RequeueAfter: guardRecheck}, nil
		}
		controllerutil.RemoveFinalizer(hr, release.GuardFinalizer)
	default:
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, client.IgnoreNotFound(r.client.Patch(ctx, hr, patch))
}

// abandoned reports whether those who set an application's finalizers can no longer remove them: no
// served kind shows it, or its tenant is being deleted, and the tenant's roles with it.
func (r *guardReconciler) abandoned(ctx context.Context, hr *helmv2.HelmRelease) (bool, error) {
	if def := served.Definition(ctx, r.client, hr); def == nil || !release.Belongs(hr, def, r.group) {
		return true, nil
	}
	var namespace corev1.Namespace
	if err := r.live.Get(ctx, client.ObjectKey{Name: hr.Namespace}, &namespace); err != nil {
		return false, err
	}
	return namespace.DeletionTimestamp != nil && cozyv1.IsTenant(namespace.Name, namespace.Labels), nil
}
