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

// day writes a time as prices are dated. Dates in this layout sort as text.
func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// InCurrencyAt returns the part of a price list that is in the currency of some moment, past and future prices alike.
func InCurrencyAt(list chandlerv1.PriceListSpec, at time.Time) chandlerv1.PriceListSpec {
	current, until := chandlerv1.CurrencyChange{Currency: list.Currency}, "never" // which sorts after any date
	for _, change := range list.CurrencyChanges {
		if change.EffectiveFrom > day(at) {
			until = min(until, change.EffectiveFrom)
		} else if change.EffectiveFrom > current.EffectiveFrom {
			current = change
		}
	}
	part := chandlerv1.PriceListSpec{Currency: current.Currency, Provider: list.Provider}
	for _, p := range list.Prices {
		if from := cmp.Or(p.EffectiveFrom, firstDay); from >= current.EffectiveFrom && from < until {
			part.Prices = append(part.Prices, p)
		}
	}
	return part
}

// InEffect returns the part of a price list that decides the costs from start until end: one currency, and the prices
// that hold at some time in between, in a fixed order. Costs in two currencies have no sum, so a window with a
// change of currency inside it gets a *field.Error.
func InEffect(list chandlerv1.PriceListSpec, start, end time.Time) (chandlerv1.PriceListSpec, error) {
	first, last := day(start), day(end.Add(-time.Second))
	for _, change := range list.CurrencyChanges {
		if change.EffectiveFrom > first && change.EffectiveFrom <= last {
			return chandlerv1.PriceListSpec{}, field.Invalid(field.NewPath("query", "endTimestamp"), end.UTC().Format(time.RFC3339),
				fmt.Sprintf("the currency changes to %s on %s; ask for the time before and after that separately", change.Currency, change.EffectiveFrom))
		}
	}
	list = InCurrencyAt(list, start)
	var prices []chandlerv1.Price
	atStart := map[string]string{} // by PriceID, the date of the entry that holds on the first day
	for _, p := range list.Prices {
		p.EffectiveFrom = cmp.Or(p.EffectiveFrom, firstDay)
		if p.EffectiveFrom > last {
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
	list.Prices = prices
	return list, nil
}
