package report

import (
	"fmt"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// maxCounted bounds the records that are compared with tallies. Those are of whole tenants and whole
// days, however little of them a query asks for, but they take only 24 bytes each.
const maxCounted = 4 * MaxRecords

// Coverage checks that the records which were read for a query are all that there should be.
// It must be given the same records as the Builder, and for closed days those of the whole tenant.
type Coverage struct {
	ledger     chandlerv1.LedgerStatus
	tenants    usage.Scope
	start, end int64 // the part of the window that has markers
	// The closed days of that part lie between these midnights.
	closedFrom, closedEnd int64

	markers map[marker]int64 // with the highest sum of each, since a day may be closed twice
	tallies map[usage.Owner][]int64
	counted usage.Counter
}

type marker struct {
	kind string
	day  int64
}

// NewCoverage returns a Coverage for a valid query.
func NewCoverage(query billingv1.Query, ledger chandlerv1.LedgerStatus) *Coverage {
	c := &Coverage{
		ledger: ledger, tenants: ScopeOf(query), markers: map[marker]int64{}, tallies: map[usage.Owner][]int64{},
		start: max(query.StartTimestamp.Unix(), ledger.MeteringSince.Unix()),
		end:   min(query.EndTimestamp.Unix(), ledger.MarkedThrough.Unix()),
	}
	c.tenants.Workload = ""
	if c.start < min(c.end, ledger.ArchivedThrough.Unix()) {
		c.closedFrom = usage.Midnight(c.start)
		c.closedEnd = min(usage.Midnight(c.end-1)+usage.Day, usage.Midnight(ledger.ArchivedThrough.Unix()))
	}
	return c
}

// HasClosedDays tells whether some day of the window is checked against tallies.
func (c *Coverage) HasClosedDays() bool { return c.closedFrom < c.closedEnd }

// Add takes a record.
func (c *Coverage) Add(r *chandlerv1.UsageRecord) error {
	switch {
	case r.Subject == chandlerv1.SubjectDay:
		return c.addMarker(r)
	case r.End <= c.closedFrom || r.From >= c.closedEnd || !c.checks(usage.OwnerOf(&r.Segment)):
	case r.Subject == chandlerv1.SubjectGap && r.Kind == billingv1.GapBeforeMetering: // comes from the ledger
	case c.counted.Len() == maxCounted:
		return &TooLargeError{"endTimestamp", fmt.Sprintf("the tenants have more than %d records on the days of the window; ask for fewer days, and add the reports up", maxCounted)}
	default:
		c.counted.Add(r)
	}
	return nil
}

// checks tells whether an owner's records are read for the query. Gaps, which have no owner, always are.
func (c *Coverage) checks(owner usage.Owner) bool {
	return owner == usage.Owner{} || c.tenants.Has(&chandlerv1.Segment{Tenant: owner.Tenant, Ancestors: owner.Ancestors})
}

func (c *Coverage) addMarker(r *chandlerv1.UsageRecord) error {
	seconds, err := usage.SecondsOf(r)
	if err != nil {
		return err
	}
	if usage.IsTally(r) {
		// Equal tallies of days in a row come back as one record if a release without tallies shipped them.
		for day := max(r.From, c.closedFrom); day < min(r.End, c.closedEnd); day += usage.Day {
			c.addTally(usage.OwnerOf(&r.Segment), day, seconds)
		}
		return nil
	}
	for day := usage.Midnight(max(r.From, c.start)); day < min(r.End, c.end+usage.Day); day += usage.Day {
		key := marker{r.Kind, day}
		c.markers[key] = max(c.markers[key], seconds)
	}
	return nil
}

func (c *Coverage) addTally(owner usage.Owner, day, seconds int64) {
	tallies := c.tallies[owner]
	if tallies == nil {
		tallies = make([]int64, (c.closedEnd-c.closedFrom)/usage.Day)
		c.tallies[owner] = tallies
	}
	i := (day - c.closedFrom) / usage.Day
	tallies[i] = max(tallies[i], seconds)
}

// Missing returns the last day of the window, since metering began, for which records are missing.
func (c *Coverage) Missing() (day int64, found bool) {
	short := c.shortDays()
	for day = usage.Midnight(c.end - 1); c.start < c.end && day+usage.Day > c.start; day -= usage.Day {
		if short[day] || !c.marked(day) {
			return day, true
		}
	}
	return 0, false
}

// marked tells whether a day has its opening marker, and one that came after its end: its closing marker or,
// until that is due, the next day's opening marker.
func (c *Coverage) marked(day int64) bool {
	after := marker{day: min(day+usage.Day, c.ledger.MarkedThrough.Unix()-usage.Day)}
	if day < c.ledger.ArchivedThrough.Unix() {
		after = marker{usage.Closed, day}
	}
	_, opened := c.markers[marker{day: day}]
	_, ended := c.markers[after]
	return opened && ended
}

// shortDays returns the closed days on which the segments fall short of a tally, or the tallies of their sum.
func (c *Coverage) shortDays() map[int64]bool {
	short := map[int64]bool{}
	dayOf := func(i int) int64 { return c.closedFrom + int64(i)*usage.Day }
	sums := make([]int64, (c.closedEnd-c.closedFrom)/usage.Day)
	for owner, tallies := range c.tallies {
		for i, tally := range tallies {
			sums[i] += tally
		}
		if !c.checks(owner) {
			continue
		}
		for i, seconds := range c.counted.Seconds(owner, c.closedFrom, c.closedEnd) {
			if seconds < tallies[i] {
				short[dayOf(i)] = true
			}
		}
	}
	for i, sum := range sums {
		if sum < c.markers[marker{usage.Closed, dayOf(i)}] {
			short[dayOf(i)] = true
		}
	}
	return short
}
