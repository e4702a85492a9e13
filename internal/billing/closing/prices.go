package closing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
)

var errPricesEdited = errors.New("the PriceList keeps changing while its usage is read; try again")

func (c *Closer) readPrices(ctx context.Context) (*chandlerv1.PriceList, error) {
	list := &chandlerv1.PriceList{}
	if err := c.Clients.Client.Get(ctx, client.ObjectKey{Name: chandlerv1.PriceListName}, list); apierrors.IsNotFound(err) {
		return nil, errors.New("the cluster has no PriceList, so all usage is unpriced; create one")
	} else if err != nil {
		return nil, fmt.Errorf("reading the PriceList: %w", err)
	}
	return list, nil
}

// lockPrices fails with errPricesEdited unless the list has stayed as it was from before the draft's first report
// until the lock. Only then are the draft's costs those that the lock keeps.
func (d *draft) lockPrices(ctx context.Context) error {
	for {
		list, err := d.closer.readPrices(ctx)
		if err != nil {
			return err
		}
		if list.UID != d.list.UID || list.Generation != d.list.Generation {
			return errPricesEdited
		}
		if !invoice.Lock(list, d.closed) {
			return nil
		}
		if err := d.closer.Clients.Client.Status().Update(ctx, list); !apierrors.IsConflict(err) {
			return err
		}
	}
}

// checkSamePrices refuses to go on with a month that was begun at other prices, as can happen where the admission
// policy was taken away or the list was restored from another time.
func checkSamePrices(begun, now *chandlerv1.ClosedMonth) error {
	if begun.Spec.Format != now.Spec.Format {
		return fmt.Errorf("ClosedMonth %s has format %d, and this release knows format %d; use a later one", begun.Name, begun.Spec.Format, now.Spec.Format)
	}
	if begun.Spec.Currency != now.Spec.Currency || !slices.Equal(begun.Spec.Prices, now.Spec.Prices) {
		return fmt.Errorf("the PriceList differs from the one that the month was begun with; give it the currency and prices in ClosedMonth %s", begun.Name)
	}
	return nil
}
