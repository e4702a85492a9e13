package estimate

import (
	"cmp"
	"io"
	"strings"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// Print writes the result. A table rounds its costs, and JSON has them exactly.
func (r *Result) Print(w io.Writer, output Output) error {
	if output == JSON {
		return writeJSON(w, r)
	}
	t := newTable(w)
	for _, quote := range r.Quotes {
		for _, app := range quote.Applications {
			printApplication(t, quote, app)
		}
	}
	t.row("Total for 730 hours: " + monthly(r.Cost, r.Currency))
	for _, quote := range r.Quotes {
		printFit(t, quote)
	}
	return t.Flush()
}

func printApplication(t table, quote Quote, app billingv1.QuotedApplication) {
	title := app.Kind + " " + app.Name + " in " + quote.Namespace + ": " + monthly(app.Cost, quote.Currency)
	if app.Current != nil {
		title += " after this edit, " + monthly(*app.Current, quote.Currency) + " now"
	}
	t.row(title)
	if len(app.Parts) > 0 {
		t.row("TYPE", "RESOURCE", "QUANTITY", "PRICE", "COST")
	}
	for _, part := range app.Parts {
		for _, c := range part.Consumptions {
			resource := strings.TrimSuffix(c.ResourceType+"/"+c.StorageClass, "/")
			charges := c.Charges
			if len(charges) == 0 {
				charges = []billingv1.Charge{{Quantity: c.Quantity, UnitPrice: c.UnitPrice, Cost: c.Cost}}
			}
			for _, charge := range charges {
				t.row(part.Type, resource, charge.Quantity.String(), cmp.Or(charge.UnitPrice, "none"), money(charge.Cost))
			}
		}
	}
	_, _ = io.WriteString(t, "\n")
}

func printFit(t table, quote Quote) {
	switch fit := quote.Quota; {
	case fit.Fits == nil:
		t.paragraph("It may not fit the quota of %s: %s", quote.Namespace, fit.Message)
	case *fit.Fits:
		t.paragraph("It fits the quota of %s.", quote.Namespace)
	default:
		t.paragraph("It does not fit in %s: %s", quote.Namespace, fit.Message)
	}
	if len(quote.Quota.Needs) > 0 {
		t.row("QUOTA", "RESOURCE", "ADDS", "LEFT", "LIMIT")
	}
	for _, need := range quote.Quota.Needs {
		t.row(need.Quota, need.Resource, need.Adds, need.Left, need.Limit)
	}
}
