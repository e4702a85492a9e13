package estimate

import (
	"fmt"
	"io"
	"slices"
	"strings"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// Listing says what to print of a Catalog.
type Listing struct {
	Output Output
	// All adds the kinds that need something which the cluster lacks.
	All bool
	// Prices makes the table one of prices, and not of kinds.
	Prices bool
}

// Print writes a catalog, and returns what a reader should know beside it.
func (l Listing) Print(w io.Writer, whole *billingv1.Catalog) (notes []string, _ error) {
	catalog := *whole
	if !l.All {
		catalog.Offers = slices.DeleteFunc(slices.Clone(whole.Offers), func(o billingv1.Offer) bool { return o.Unavailable != "" })
	}
	if catalog.Currency == "" {
		notes = append(notes, "the cluster has no price list")
	}
	if hidden := len(whole.Offers) - len(catalog.Offers); hidden > 0 && !l.Prices {
		notes = append(notes, fmt.Sprintf("--all adds the kinds that need something which this cluster lacks (%d)", hidden))
	}
	switch {
	case l.Output == JSON:
		return notes, writeJSON(w, catalog)
	case l.Prices:
		return notes, printPrices(newTable(w), &catalog)
	}
	return notes, printOffers(newTable(w), &catalog)
}

func printOffers(t table, catalog *billingv1.Catalog) error {
	t.row("KIND", "MONTHLY", "PLAN", "YOU MAY ORDER", "DESCRIPTION")
	for _, offer := range catalog.Offers {
		may, description := "yes", offer.Description
		if !offer.Allowed || offer.Unavailable != "" {
			may = "no"
		}
		if offer.Unavailable != "" {
			description = offer.Unavailable
		}
		if offer.Preview {
			description = "Preview. " + description
		}
		t.row(offer.Kind, monthly(offer.Cost, catalog.Currency), offer.Plan, may, description)
	}
	return t.Flush()
}

func printPrices(t table, catalog *billingv1.Catalog) error {
	t.row("RESOURCE", "KIND", "TYPE", "CLASS", "FROM", "PRICE "+catalog.Currency)
	for _, p := range catalog.Prices {
		t.row(p.ResourceType, p.Kind, p.Type, p.Class, strings.TrimPrefix(p.EffectiveFrom, "1970-01-01"), p.Price)
	}
	return t.Flush()
}
