package invoice

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// Lines returns a line for each tenant, kind, type, resource and price of some consumers, which may be those of
// several windows. It fails on usage that has no price.
func Lines(consumers []billingv1.Consumer) ([]chandlerv1.InvoiceLine, error) {
	var lines []chandlerv1.InvoiceLine
	for _, consumer := range consumers {
		for _, c := range consumer.Consumptions {
			for _, charge := range c.Parts() {
				if charge.Cost == "" {
					return nil, fmt.Errorf("%s of %s has no price", c.ResourceType, consumer.Tenant)
				}
				lines = append(lines, chandlerv1.InvoiceLine{
					Tenant: consumer.Tenant, Kind: consumer.Kind, Type: consumer.Type, ResourceType: c.ResourceType, Class: c.StorageClass + c.Pool,
					Quantity: charge.Quantity.String(), UnitPrice: charge.UnitPrice, Cost: charge.Cost,
				})
			}
		}
	}
	return merge(lines, func(*chandlerv1.InvoiceLine) {})
}

type amounts struct{ quantity, cost decimal.Decimal }

// merge sums the lines that are for the same thing at the same price once blur has been applied, and sorts them.
func merge(lines []chandlerv1.InvoiceLine, blur func(*chandlerv1.InvoiceLine)) ([]chandlerv1.InvoiceLine, error) {
	sums := map[chandlerv1.InvoiceLine]amounts{}
	for _, line := range lines {
		quantity, badQuantity := decimal.NewFromString(line.Quantity)
		cost, badCost := decimal.NewFromString(line.Cost)
		if err := cmp.Or(badQuantity, badCost); err != nil {
			return nil, fmt.Errorf("%s of %s: %w", line.ResourceType, line.Tenant, err)
		}
		line.Quantity, line.Cost = "", ""
		blur(&line)
		sums[line] = amounts{sums[line].quantity.Add(quantity), sums[line].cost.Add(cost)}
	}
	merged := slices.SortedFunc(maps.Keys(sums), compareLines)
	for i, key := range merged {
		merged[i].Quantity, merged[i].Cost = sums[key].quantity.String(), sums[key].cost.String()
	}
	return merged, nil
}

func compareLines(a, b chandlerv1.InvoiceLine) int {
	if a.Tenant != b.Tenant {
		const last = "~" // sorts after any namespace
		return strings.Compare(cmp.Or(a.Tenant, last), cmp.Or(b.Tenant, last))
	}
	return cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Type, b.Type), strings.Compare(a.ResourceType, b.ResourceType),
		strings.Compare(a.Class, b.Class), strings.Compare(a.UnitPrice, b.UnitPrice))
}

// Section is one tenant's part of an invoice.
type Section struct {
	// Tenant is empty for the sum of the sub-tenants that were too many to itemise.
	Tenant string
	Lines  []chandlerv1.InvoiceLine
	Cost   decimal.Decimal
}

// Sections splits sorted lines by tenant.
func Sections(lines []chandlerv1.InvoiceLine) ([]Section, error) {
	var sections []Section
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n].Tenant == lines[0].Tenant {
			n++
		}
		cost, err := Sum(lines[:n])
		if err != nil {
			return nil, err
		}
		sections, lines = append(sections, Section{lines[0].Tenant, lines[:n], cost}), lines[n:]
	}
	return sections, nil
}
