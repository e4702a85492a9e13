package payers

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
)

// setupLocks puts back the locks of a price list that was restored without its status.
func setupLocks(mgr manager.Manager) error {
	theList := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: chandlerv1.PriceListName}}}
	})
	return builder.ControllerManagedBy(mgr).Named("price-locks").
		For(&chandlerv1.PriceList{}).
		Watches(&chandlerv1.ClosedMonth{}, theList).
		Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			err := restoreLocks(ctx, mgr.GetClient(), req.NamespacedName)
			if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
				err = nil // the list's next event leads here again
			}
			return reconcile.Result{}, err
		}))
}

func restoreLocks(ctx context.Context, c client.Client, key client.ObjectKey) error {
	list := &chandlerv1.PriceList{}
	if err := c.Get(ctx, key, list); err != nil {
		return err
	}
	var months chandlerv1.ClosedMonthList
	if err := c.List(ctx, &months); err != nil {
		return err
	}
	added := false
	for i := range months.Items {
		added = invoice.Lock(list, &months.Items[i]) || added
	}
	if !added {
		return nil
	}
	return c.Status().Update(ctx, list)
}
