package report

import (
	"math/big"
	"time"
)

// calendar returns how many billionths of a month have passed at a time, since a moment of its own choice.
type calendar func(t int64) int64

// calendarMonths counts each calendar month as exactly one. It does not start from a segment's start, so the parts
// of a month add up to one however many segments there are.
func calendarMonths(t int64) int64 {
	year, month, _ := time.Unix(t, 0).UTC().Date()
	start := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	length := start.AddDate(0, 1, 0).Unix() - start.Unix()
	return (int64(year)*12+int64(month))*1e9 + (t-start.Unix())*1e9/length
}

// consumePlan adds the time [from, end) on a plan.
func (s *sums) consumePlan(c *cell, from, end int64) {
	c.seconds.Add(&c.seconds, s.scratch.Mul(one, s.scratch.SetInt64(end-from)))
	c.quantity.Add(&c.quantity, s.scratch.SetInt64(s.months(end)-s.months(from)))
}

// free is the price of what a plan covers.
var free = &unitPrice{scaled: new(big.Int), text: "0"}

// coveredPrice returns free, with a name of its own for each resource type if prices are itemized.
func (s *sums) coveredPrice(resourceType string) *unitPrice {
	if !s.query.ItemizePrices {
		return free
	}
	if s.covered[resourceType] == nil {
		s.covered[resourceType] = &unitPrice{scaled: free.scaled, text: free.text, id: resourceType + ";covered-by-plan"}
	}
	return s.covered[resourceType]
}
