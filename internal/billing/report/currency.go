package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// firstDay is when a price without a date takes effect.
const firstDay = "1970-01-01"

// InEffect returns the part of a price list that decides the costs from start until end: one currency, and the prices
// that hold at some time in between, in a fixed order. Costs in two currencies have no sum, so a window with a
// change of currency inside it gets a *field.Error.
func InEffect(list chandlerv1.PriceListSpec, start, end time.Time) (chandlerv1.PriceListSpec, error) {
	// Dates in this layout sort as text.
	first, last := start.UTC().Format(time.DateOnly), end.Add(-time.Second).UTC().Format(time.DateOnly)
	current := chandlerv1.CurrencyChange{Currency: list.Currency}
	for _, change := range list.CurrencyChanges {
		switch {
		case change.EffectiveFrom > first && change.EffectiveFrom <= last:
			return chandlerv1.PriceListSpec{}, field.Invalid(field.NewPath("query", "endTimestamp"), end.UTC().Format(time.RFC3339),
				fmt.Sprintf("the currency changes to %s on %s; ask for the time before and after that separately", change.Currency, change.EffectiveFrom))
		case change.EffectiveFrom <= first && change.EffectiveFrom > current.EffectiveFrom:
			current = change
		}
	}
	var prices []chandlerv1.Price
	atStart := map[string]string{} // by PriceID, the date of the entry that holds on the first day
	for _, p := range list.Prices {
		p.EffectiveFrom = cmp.Or(p.EffectiveFrom, firstDay)
		if p.EffectiveFrom < current.EffectiveFrom || p.EffectiveFrom > last {
			continue
		}
		prices = append(prices, p)
		if id := PriceID(p); p.EffectiveFrom <= first {
			atStart[id] = max(atStart[id], p.EffectiveFrom)
		}
	}
	prices = slices.DeleteFunc(prices, func(p chandlerv1.Price) bool { return p.EffectiveFrom < atStart[PriceID(p)] })
	slices.SortFunc(prices, func(a, b chandlerv1.Price) int {
		return cmp.Or(strings.Compare(PriceID(a), PriceID(b)), strings.Compare(a.EffectiveFrom, b.EffectiveFrom))
	})
	return chandlerv1.PriceListSpec{Currency: current.Currency, Provider: list.Provider, Prices: prices}, nil
}
