package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// sums adds united records into consumers. Its integers are wide, since 4 TiB held for a month is
// more byte-seconds than an int64 holds.
type sums struct {
	*Builder
	prices *Prices
	rates  map[rateKey][]rate
	rows   map[rowKey]*row

	before, after, scratch, remainder big.Int
}

type rateKey struct{ kind, typ, resources string }

type rowKey struct {
	tenant, application, kind, typ, source, workload string
	step                                             int64
}

type row struct {
	rowKey
	from, end int64
	synthetic bool
	cells     cells
}

// cell is the usage of one resource type at one price, in billionths.
type cell struct {
	resourceType
	price             *unitPrice
	quantity, seconds big.Int
}

type cells []*cell

func (c *cells) at(resource resourceType, price *unitPrice) *cell {
	for _, found := range *c {
		if found.price == price && found.resourceType == resource {
			return found
		}
	}
	*c = append(*c, &cell{resourceType: resource, price: price})
	return (*c)[len(*c)-1]
}

func newSums(b *Builder, prices *Prices) *sums {
	return &sums{Builder: b, prices: prices, rates: map[rateKey][]rate{}, rows: map[rowKey]*row{}}
}

func (s *sums) add(r *chandlerv1.UsageRecord) error {
	rates, err := s.ratesFor(r)
	if err != nil {
		return err
	}
	key, step := s.keyFor(r), s.step()
	for from, end := r.From, r.End; from < r.End; from = end {
		if step != 0 {
			key.step = from - from%step
			end = min(key.step+step, r.End)
		}
		into := s.rows[key]
		if into == nil {
			if len(s.rows) == MaxConsumers {
				return &TooLargeError{"groupBy", fmt.Sprintf("the report has more than %d consumers; group by application, kind or tenant, use a longer step, or ask for one tenant", MaxConsumers)}
			}
			into = &row{rowKey: key, from: from}
			s.rows[key] = into
		}
		into.from, into.end, into.synthetic = min(into.from, from), max(into.end, end), into.synthetic || r.Synthetic
		for i := range rates {
			s.consume(&into.cells, &rates[i], r.Start, from, end)
		}
	}
	return nil
}

func (s *sums) ratesFor(r *chandlerv1.UsageRecord) ([]rate, error) {
	key := rateKey{r.Kind, r.Type, r.Resources}
	if rates, ok := s.rates[key]; ok {
		return rates, nil
	}
	rates, err := ratesOf(r.Resources)
	for i := range rates {
		rates[i].prices = s.prices.timeline(r.Kind, r.Type, rates[i].resourceType)
	}
	s.rates[key] = rates
	return rates, err
}

func (s *sums) keyFor(r *chandlerv1.UsageRecord) rowKey {
	switch s.query.GroupBy {
	case billingv1.ByTenant:
		return rowKey{tenant: r.Tenant}
	case billingv1.ByKind:
		return rowKey{tenant: r.Tenant, kind: r.Kind, typ: r.Type}
	case billingv1.ByApplication:
		return rowKey{tenant: r.Tenant, application: r.Application, kind: r.Kind}
	}
	return rowKey{tenant: r.Tenant, application: r.Application, kind: r.Kind, typ: r.Type, source: r.Source, workload: r.Workload}
}

// consume adds [from, end) of a segment that began at start, cut at each change of price.
func (s *sums) consume(into *cells, r *rate, start, from, end int64) {
	for _, p := range r.prices {
		until := min(p.until, end)
		if until <= from {
			continue
		}
		c := into.at(r.resourceType, p.price)
		s.before.Mul(r.nanos, s.scratch.SetInt64(from-start))
		s.after.Mul(r.nanos, s.scratch.SetInt64(until-start))
		c.seconds.Add(&c.seconds, s.scratch.Sub(&s.after, &s.before))
		s.before.QuoRem(&s.before, r.perHour, &s.remainder)
		s.after.QuoRem(&s.after, r.perHour, &s.remainder)
		c.quantity.Add(&c.quantity, s.scratch.Sub(&s.after, &s.before))
		from = until
	}
}

func (s *sums) report() billingv1.Report {
	rows := slices.SortedFunc(maps.Values(s.rows), func(a, b *row) int {
		if order := strings.Compare(a.tenant, b.tenant); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.application, b.application), strings.Compare(a.kind, b.kind), strings.Compare(a.typ, b.typ),
			strings.Compare(a.workload, b.workload), strings.Compare(a.source, b.source), cmp.Compare(a.step, b.step))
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
		Tenant: r.tenant, Application: r.application, Kind: r.kind, Type: r.typ, Source: r.source, Workload: r.workload,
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
		return a.price.Cmp(b.price.Decimal)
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
		cost := decimal.NewFromBigInt(&c.quantity, -usage.Decimals).Mul(c.price.Decimal)
		charge.UnitPrice, charge.Cost = c.price.text, cost.String()
		for _, b := range bills {
			b.sum, b.priced = b.sum.Add(cost), true
		}
	}
	return charge
}

// bill is a sum of costs that is empty, not zero, until something had a price.
type bill struct {
	sum    decimal.Decimal
	priced bool
}

func (b *bill) String() string {
	if !b.priced {
		return ""
	}
	return b.sum.String()
}
