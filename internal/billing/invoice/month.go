package invoice

import (
	"fmt"
	"slices"
	"strings"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const monthLayout = "2006-01"

// Month is a calendar month in UTC.
type Month struct{ start time.Time }

// ParseMonth reads a month such as 2026-11.
func ParseMonth(text string) (Month, error) {
	start, err := time.Parse(monthLayout, text)
	if err != nil {
		return Month{}, fmt.Errorf("%q: write it as 2026-11", text)
	}
	return Month{start}, nil
}

func (m Month) String() string { return m.start.Format(monthLayout) }

// Start is the month's first second.
func (m Month) Start() time.Time { return m.start }

// End is the first second after the month.
func (m Month) End() time.Time { return m.start.AddDate(0, 1, 0) }

// Previous returns the month before.
func (m Month) Previous() Month { return Month{m.start.AddDate(0, -1, 0)} }

// Lock adds a month's lock to a price list, and tells whether it was missing.
func Lock(list *chandlerv1.PriceList, month *chandlerv1.ClosedMonth) bool {
	if slices.ContainsFunc(list.Status.Locks, func(l chandlerv1.PriceLock) bool { return l.Month == month.Name }) {
		return false
	}
	list.Status.Locks = append(list.Status.Locks, chandlerv1.PriceLock{Month: month.Name, ResourceTypes: month.Spec.ResourceTypes})
	slices.SortFunc(list.Status.Locks, func(a, b chandlerv1.PriceLock) int { return strings.Compare(a.Month, b.Month) })
	return true
}
