package report

import (
	"fmt"
	"math"
	"math/big"
	"strings"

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
	// covered holds the itemized prices of what plans cover, by resource type.
	covered map[string]*unitPrice

	before, after, scratch, remainder big.Int
}

type rateKey struct {
	kind, typ, resources string
	covered              bool
}

type rowKey struct {
	tenant, application, kind, typ, source, workload string
	payer                                            string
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
	from, end         int64 // of the first and the last usage
}

func (c *cell) cover(from, end int64) {
	if c.end == 0 {
		c.from = from
	}
	c.from, c.end = min(c.from, from), max(c.end, end)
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
	return &sums{Builder: b, prices: prices, rates: map[rateKey][]rate{}, rows: map[rowKey]*row{}, covered: map[string]*unitPrice{}}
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
	key := rateKey{r.Kind, r.Type, r.Resources, r.Covered}
	if rates, ok := s.rates[key]; ok {
		return rates, nil
	}
	rates, err := ratesOf(r.Resources)
	for i := range rates {
		rates[i].prices = s.prices.timeline(r.Kind, r.Type, rates[i].resourceType)
		if r.Covered && s.prices != nil {
			rates[i].prices = timeline{{until: math.MaxInt64, price: s.coveredPrice(rates[i].name)}}
		}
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
	case billingv1.ByPayer:
		return rowKey{tenant: r.Tenant, payer: usage.Payer(r.Tenant, strings.Split(r.Ancestors, ",")), kind: r.Kind, typ: r.Type}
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
		c.cover(from, until)
		if r.perHour == nil {
			s.consumePlan(c, from, until)
		} else {
			s.consumeHours(c, r, from-start, until-start)
		}
		from = until
	}
}

// consumeHours adds the time between two ages of a segment.
func (s *sums) consumeHours(c *cell, r *rate, from, end int64) {
	s.before.Mul(r.nanos, s.scratch.SetInt64(from))
	s.after.Mul(r.nanos, s.scratch.SetInt64(end))
	c.seconds.Add(&c.seconds, s.scratch.Sub(&s.after, &s.before))
	s.before.QuoRem(&s.before, r.perHour, &s.remainder)
	s.after.QuoRem(&s.after, r.perHour, &s.remainder)
	c.quantity.Add(&c.quantity, s.scratch.Sub(&s.after, &s.before))
}
