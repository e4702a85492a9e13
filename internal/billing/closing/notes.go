package closing

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
)

// notes returns what does not refuse a month, and may yet be a mistake.
func (d *draft) notes() (notes []string) {
	if _, known := invoice.Decimals(d.closed.Spec.Currency); !known {
		notes = append(notes, fmt.Sprintf("the currency %s is unknown here, so totals have two decimals", d.closed.Spec.Currency))
	}
	if count := len(d.usage.gaps); count > 0 {
		notes = append(notes, fmt.Sprintf("metering had %d gap(s) in the month, which the invoices list", count))
	}
	if kinds := d.unusedKinds(); len(kinds) > 0 {
		notes = append(notes, "the PriceList has prices for kinds that had no usage; check their spelling: "+strings.Join(kinds, ", "))
	}
	for _, record := range d.invoices {
		if record.Spec.TenantSince == nil {
			notes = append(notes, fmt.Sprintf("%s has no customer and no discount: its tenant was deleted before it had a BillingAccount", record.Name))
		}
	}
	if slices.ContainsFunc(d.invoices, func(r *chandlerv1.InvoiceRecord) bool { return r.Spec.Synthetic }) {
		notes = append(notes, "some of this usage is synthetic: it was made up for a demonstration")
	}
	return notes
}

func (d *draft) unusedKinds() []string {
	kinds := sets.New[string]()
	for _, price := range d.closed.Spec.Prices {
		kinds.Insert(price.Kind)
	}
	for _, consumer := range d.usage.consumers {
		kinds.Delete(consumer.Kind, strings.ToLower(consumer.Kind))
	}
	return sets.List(kinds.Delete(""))
}
