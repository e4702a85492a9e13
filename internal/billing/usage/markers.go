package usage

import (
	"fmt"
	"strconv"
	"strings"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// Markers are records about days, by which a reader knows that a store is complete. A day gets, in this order:
//
//	an opening marker     no kind
//	its segments and gaps
//	its tallies           kind "tally": for each tenant, how many seconds its segments last in the day,
//	                      and one with no tenant for the gaps
//	a closing marker      kind "closed": the sum of the tallies
//
// The tallies vouch for the segments and gaps, and the closing marker for the tallies, so no series can go missing
// unnoticed. A closing marker of an earlier release has no sum, and its day no tallies.
const (
	// Tallied is the kind of a TallyMarker.
	Tallied = "tally"
	// Closed is the kind of a ClosingMarker.
	Closed = "closed"
)

const secondsPrefix = "seconds="

// Marker opens the days between two midnights.
func Marker(from, end int64) chandlerv1.UsageRecord {
	segment := chandlerv1.Segment{Format: chandlerv1.UsageFormat}
	return chandlerv1.UsageRecord{Subject: chandlerv1.SubjectDay, Segment: segment, From: from, End: end}
}

// ClosingMarker follows the last records of the days between two midnights. It holds no sum.
func ClosingMarker(from, end int64) chandlerv1.UsageRecord {
	marker := Marker(from, end)
	marker.Kind = Closed
	return marker
}

// TallyMarker states how many seconds an owner's segments last in the day that starts at a midnight.
func TallyMarker(owner Owner, day, seconds int64) chandlerv1.UsageRecord {
	marker := withSeconds(Marker(day, day+Day), seconds)
	marker.Kind, marker.Tenant, marker.Ancestors = Tallied, owner.Tenant, owner.Ancestors
	return marker
}

func withSeconds(marker chandlerv1.UsageRecord, seconds int64) chandlerv1.UsageRecord {
	marker.Resources = secondsPrefix + strconv.FormatInt(seconds, 10)
	return marker
}

// IsTally tells whether a record is a TallyMarker.
func IsTally(r *chandlerv1.UsageRecord) bool {
	return r.Subject == chandlerv1.SubjectDay && r.Kind == Tallied
}

// SecondsOf returns the number in a tally or a closing marker, which is zero if it has none.
func SecondsOf(marker *chandlerv1.UsageRecord) (int64, error) {
	if marker.Resources == "" {
		return 0, nil
	}
	seconds, err := strconv.ParseInt(strings.TrimPrefix(marker.Resources, secondsPrefix), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("a marker of %s has the malformed sum %q", Date(marker.From), marker.Resources)
	}
	return seconds, nil
}
