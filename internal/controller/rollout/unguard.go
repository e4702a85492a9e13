package rollout

import (
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

// setupUnguard lets go of deleted releases that no served kind shows. Nobody could remove their
// applications' finalizers, so they would hold their namespace for ever.
func setupUnguard(mgr ctrl.Manager, platform definition.Platform) error {
	c := mgr.GetClient()
	waiting := func(hr client.Object) bool {
		return hr.GetDeletionTimestamp() != nil && controllerutil.ContainsFinalizer(hr, release.GuardFinalizer)
	}
	return ctrl.NewControllerManagedBy(mgr).Named("unguard").
		For(&helmv2.HelmRelease{}, builder.WithPredicates(predicate.NewPredicateFuncs(waiting))).
		Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			hr := &helmv2.HelmRelease{}
			if err := c.Get(ctx, req.NamespacedName, hr); err != nil || !waiting(hr) {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			def := servedDefinition(ctx, c, hr)
			if def != nil && release.Belongs(hr, def, platform.APIGroup()) {
				return ctrl.Result{RequeueAfter: 10 * time.Second}, nil
			}
			patch := client.MergeFromWithOptions(hr.DeepCopy(), client.MergeFromWithOptimisticLock{})
			controllerutil.RemoveFinalizer(hr, release.GuardFinalizer)
			return ctrl.Result{}, client.IgnoreNotFound(c.Patch(ctx, hr, patch))
		}))
}
