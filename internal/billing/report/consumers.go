package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strings"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// report writes the sums out.
func (s *sums) report() billingv1.Report {
	rows := slices.SortedFunc(maps.Values(s.rows), func(a, b *row) int {
		if order := strings.Compare(a.tenant, b.tenant); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.application, b.application), strings.Compare(a.kind, b.kind), strings.Compare(a.typ, b.typ),
			strings.Compare(a.workload, b.workload), strings.Compare(a.source, b.source), strings.Compare(a.payer, b.payer), cmp.Compare(a.step, b.step))
	})
	report := billingv1.Report{Consumers: make([]billingv1.Consumer, len(rows))}
	var totals cells
	for i, r := range rows {
		report.Consumers[i] = s.consumer(r)
		report.Synthetic = report.Synthetic || r.synthetic
		for _, c := range r.cells {
			total := totals.at(c.resourceType, c.price)
			total.quantity.Add(&total.quantity, &c.quantity)
			total.seconds.Add(&total.seconds, &c.seconds)
			total.cover(c.from, c.end)
		}
	}
	report.Totals, report.Cost = totals.consumptions()
	if s.prices != nil {
		report.Currency, report.Provider, report.Cost = s.prices.currency, s.prices.provider, cmp.Or(report.Cost, "0")
		for _, c := range totals {
			if c.price == nil && !slices.Contains(report.Unpriced, c.name) {
				report.Unpriced = append(report.Unpriced, c.name)
			}
		}
	}
	return report
}

func (s *sums) consumer(r *row) billingv1.Consumer {
	from, end := r.from, r.end
	if step := s.step(); step != 0 {
		from, end = max(r.step, s.start), min(r.step+step, s.end)
	}
	c := billingv1.Consumer{
		Tenant: r.tenant, Payer: r.payer, Application: r.application, Kind: r.kind, Type: r.typ, Source: r.source, Workload: r.workload,
		StartTimestamp: timestamp(from), EndTimestamp: timestamp(end), Synthetic: r.synthetic,
	}
	c.Consumptions, c.Cost = r.cells.consumptions()
	return c
}

// consumptions sorts the cells and joins those of each resource type. The cost is empty if none has a price.
func (c cells) consumptions() (all []billingv1.Consumption, cost string) {
	slices.SortFunc(c, func(a, b *cell) int {
		if a.resourceType != b.resourceType {
			return a.compare(b.resourceType)
		}
		if a.price == nil {
			return -1
		} else if b.price == nil {
			return 1
		}
		return cmp.Or(a.price.scaled.Cmp(b.price.scaled), strings.Compare(a.price.id, b.price.id), cmp.Compare(a.from, b.from))
	})
	var total bill
	all = make([]billingv1.Consumption, 0, len(c))
	for len(c) > 0 {
		n := 1
		for n < len(c) && c[n].resourceType == c[0].resourceType {
			n++
		}
		all, c = append(all, c[:n].consumption(&total)), c[n:]
	}
	return all, total.String()
}

func (c cells) consumption(total *bill) billingv1.Consumption {
	out := billingv1.Consumption{ResourceType: c[0].name}
	if out.ResourceType == billingv1.IPAddressHours {
		out.Pool = c[0].class
	} else {
		out.StorageClass = c[0].class
	}
	if len(c) == 1 {
		only := c[0].charge(total)
		out.Quantity, out.ResourceSeconds, out.UnitPrice, out.Cost = only.Quantity, formatNanos(&c[0].seconds), only.UnitPrice, only.Cost
		if only.PriceID != "" {
			out.Charges = []billingv1.Charge{only}
		}
		return out
	}
	var quantity, seconds big.Int
	var cost bill
	for _, part := range c {
		out.Charges = append(out.Charges, part.charge(total, &cost))
		quantity.Add(&quantity, &part.quantity)
		seconds.Add(&seconds, &part.seconds)
	}
	out.Quantity, out.ResourceSeconds, out.Cost = json.Number(formatNanos(&quantity)), formatNanos(&seconds), cost.String()
	return out
}

// charge prices a cell, and adds its cost to the bills.
func (c *cell) charge(bills ...*bill) billingv1.Charge {
	charge := billingv1.Charge{Quantity: json.Number(formatNanos(&c.quantity))}
	if c.price != nil {
		cost := bill{priced: true}
		cost.sum.Mul(&c.quantity, c.price.scaled)
		charge.UnitPrice, charge.Cost = c.price.text, cost.String()
		if c.price.id != "" {
			charge.PriceID, charge.StartTimestamp, charge.EndTimestamp = c.price.id, timestamp(c.from), timestamp(c.end)
		}
		for _, b := range bills {
			b.sum.Add(&b.sum, &cost.sum)
			b.priced = true
		}
	}
	return charge
}

// bill is a sum of costs that is empty, not zero, until something had a price.
type bill struct {
	sum    big.Int
	priced bool
}

func (b *bill) String() string {
	if !b.priced {
		return ""
	}
	return formatScaled(&b.sum, usage.Decimals+priceDecimals)
}
