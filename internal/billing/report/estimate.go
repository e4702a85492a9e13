package report

import (
	"math/big"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

const estimatedSeconds = billingv1.HoursInMonth * 3600

// Group is a number of objects that each have the same segment.
type Group struct {
	Segment chandlerv1.Segment
	Count   int64
}

// Estimate returns the report, by kind and type, on objects that live for 730 hours from start. A plan counts as
// one month in that time. prices may be nil.
func Estimate(groups []Group, start int64, prices *Prices) (billingv1.Report, error) {
	end := start + estimatedSeconds
	b := NewBuilder(billingv1.Query{StartTimestamp: timestamp(start), EndTimestamp: timestamp(end), GroupBy: billingv1.ByKind})
	b.months = func(t int64) int64 { return (t - start) * 1e9 / estimatedSeconds }
	total := newSums(b, prices)
	for _, group := range groups {
		group.Segment.Start = start
		each := newSums(b, prices)
		if err := each.add(new(usage.Record(group.Segment, 0, end))); err != nil {
			return billingv1.Report{}, err
		}
		total.addTimes(each, big.NewInt(group.Count))
	}
	return total.report(), nil
}

// addTimes adds other sums several times over.
func (s *sums) addTimes(other *sums, times *big.Int) {
	for key, added := range other.rows {
		if s.rows[key] == nil {
			s.rows[key] = &row{rowKey: key, from: added.from, end: added.end}
		}
		for _, c := range added.cells {
			into := s.rows[key].cells.at(c.resourceType, c.price)
			into.quantity.Add(&into.quantity, s.scratch.Mul(&c.quantity, times))
			into.seconds.Add(&into.seconds, s.scratch.Mul(&c.seconds, times))
		}
	}
}
