package closing

import (
	"context"
	"fmt"
	"slices"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// monthsBack is how far checkEarlierMonths looks.
const monthsBack = 12

// checkEarlierMonths refuses to lock a resource type that an open month before this one lacks a price for. That price
// would reach this month too, so it could never be added, and that month never be closed.
func (d *draft) checkEarlierMonths(ctx context.Context) error {
	locks := d.list.Status.Locks
	for month, left := d.month.Previous(), monthsBack; left > 0; month, left = month.Previous(), left-1 {
		// A type that a later month has locked already is past help, and must not hold up the months to come.
		atStake := slices.DeleteFunc(slices.Clone(d.closed.Spec.ResourceTypes), func(resourceType string) bool {
			return slices.ContainsFunc(locks, func(l chandlerv1.PriceLock) bool {
				return l.Month > month.String() && slices.Contains(l.ResourceTypes, resourceType)
			})
		})
		if len(atStake) == 0 || slices.ContainsFunc(locks, func(l chandlerv1.PriceLock) bool { return l.Month == month.String() }) {
			continue
		}
		window := span{month.Start(), month.End()}
		earlier, err := d.closer.readUsage(ctx, cozyv1.RootTenant, window)
		if err != nil || (len(earlier.consumers) == 0 && earlier.meteredPart(window).isEmpty()) {
			return ctx.Err() // it is before metering or past retention, and so are those before it
		}
		for i := range earlier.consumers {
			consumer := &earlier.consumers[i]
			consumer.Consumptions = slices.DeleteFunc(consumer.Consumptions, func(c billingv1.Consumption) bool { return !slices.Contains(atStake, c.ResourceType) })
		}
		if err := refuseUnpriced(earlier.consumers); err != nil {
			return fmt.Errorf("%s is still open, and could not be priced afterwards: %w", month, err)
		}
	}
	return nil
}
