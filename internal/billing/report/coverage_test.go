package report

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// nov returns the midnight that begins a day of November.
func nov(day int64) int64 { return november + (day-1)*usage.Day }

// missing returns the date that a Coverage misses, on the 5th. Metering began on the 2nd, and the 4th is not closed yet.
func missing(t *testing.T, query billingv1.Query, records ...chandlerv1.UsageRecord) string {
	t.Helper()
	c := NewCoverage(query, chandlerv1.LedgerStatus{
		MeteringSince: metav1.Unix(nov(2)+hour, 0), ArchivedThrough: metav1.Unix(nov(4), 0), MarkedThrough: metav1.Unix(nov(6), 0),
	})
	for _, r := range records {
		if err := c.Add(&r); err != nil {
			t.Fatal(err)
		}
	}
	if day, found := c.Missing(); found {
		return usage.Date(day)
	}
	return ""
}

// These closing markers have no sum, as those of the first release.
func TestMarkersVouchForDays(t *testing.T) {
	for _, c := range []struct {
		name                        string
		firstMarked, marked, closed int64 // the markers run from the first day to before the others
		windowEnd                   int64
		want                        string
	}{
		{"complete", 2, 6, 4, 30, ""},
		{"empty, but asked about the time before metering", 0, 0, 0, 2, ""},
		{"emptied on the 2nd", 3, 6, 4, 30, "2026-11-02"},
		{"a backup of the 4th", 2, 5, 4, 5, "2026-11-04"},
		{"a backup of the 4th, asked about earlier days", 2, 5, 4, 4, ""},
		{"a backup from just after the 3rd", 2, 5, 3, 4, "2026-11-03"},
	} {
		got := missing(t, window(0, nov(c.windowEnd)-november), usage.Marker(nov(c.firstMarked), nov(c.marked)), usage.ClosingMarker(nov(2), nov(c.closed)))
		if got != c.want {
			t.Errorf("%s: %q is missing, want %q", c.name, got, c.want)
		}
	}
}

func TestTalliesVouchForRecords(t *testing.T) {
	type records = []chandlerv1.UsageRecord
	held := func(tenant, ancestors, name string, start, end int64) chandlerv1.UsageRecord {
		return usage.Record(chandlerv1.Segment{Format: 1, Start: start, Tenant: tenant, Ancestors: ancestors, Workload: name, UID: name}, 0, end)
	}
	closeDays := func(segments ...chandlerv1.UsageRecord) records {
		var counter usage.Counter
		for _, r := range segments {
			counter.Add(&r)
		}
		return append(counter.Close(nov(2), nov(4)), usage.Marker(nov(2), nov(6)))
	}
	long, short := held("a", "", "long", nov(2)+hour, nov(5)), held("a", "", "short", nov(3)+10, nov(3)+15)
	child := held("b", "a", "child", nov(2)+hour, nov(2)+2*hour)
	markers := closeDays(long, short, short, child)
	withoutChildsTally := slices.DeleteFunc(slices.Clone(markers), func(r chandlerv1.UsageRecord) bool { return r.Tenant == "b" })
	inParts := records{usage.Record(long.Segment, nov(3), nov(5)), usage.Record(long.Segment, 0, nov(3)), usage.Record(long.Segment, 0, nov(3)+7)}
	gap := usage.Gap(billingv1.GapControllerDown, nov(2)+hour, nov(2)+hour+9)
	steady := held("a", "", "steady", nov(2), nov(5))
	merged := slices.DeleteFunc(closeDays(steady), func(r chandlerv1.UsageRecord) bool { return usage.IsTally(&r) && r.From == nov(3) })
	merged[0].End = nov(4)
	all, a := billingv1.Query{}, billingv1.Query{Tenant: "a"}

	for _, c := range []struct {
		name              string
		query             billingv1.Query
		markers, segments records
		want              string
	}{
		{"complete", all, markers, records{long, short, child}, ""},
		{"in parts that overlap", all, markers, append(inParts, short, child), ""},
		{"with a record that came later", all, markers, records{long, short, child, held("a", "", "late", nov(3), nov(4))}, ""},
		{"closed twice", all, slices.Concat(markers, closeDays(long)), records{long, short, child}, ""},
		{"closed twice, and a record lost", all, slices.Concat(markers, closeDays(long)), records{long, child}, "2026-11-03"},
		{"five seconds lost", all, markers, records{long, child}, "2026-11-03"},
		{"a repeat hides no loss", all, markers, records{long, long, child}, "2026-11-03"},
		{"the last sample of a series lost", all, markers, records{long, usage.Record(short.Segment, 0, short.End-1), child}, "2026-11-03"},
		{"the workload that is asked for lost", billingv1.Query{Tenant: "a", Workload: "short"}, markers, records{long}, "2026-11-03"},
		{"another tenant's records not read", a, markers, records{long, short}, ""},
		{"an excluded tenant's record lost", billingv1.Query{ExcludeTenants: []string{"b"}}, markers, records{long, short}, ""},
		{"a sub-tenant's record lost", billingv1.Query{Tenant: "a", IncludeSubTenants: true}, markers, records{long, short}, "2026-11-02"},
		{"two days' tallies in one record", all, merged, records{steady}, ""},
		{"a gap kept", a, closeDays(long, gap), records{long, gap}, ""},
		{"a gap lost", a, closeDays(long, gap), records{long, usage.Gap(billingv1.GapBeforeMetering, 0, nov(2)+hour)}, "2026-11-02"},
		{"a record lost with its tally", billingv1.Query{Tenant: "b"}, withoutChildsTally, nil, "2026-11-02"},
	} {
		month := window(0, 30*usage.Day)
		c.query.StartTimestamp, c.query.EndTimestamp = month.StartTimestamp, month.EndTimestamp
		if got := missing(t, c.query, slices.Concat(c.markers, c.segments)...); got != c.want {
			t.Errorf("%s: %q is missing, want %q", c.name, got, c.want)
		}
	}
}
