package usage

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// Owner is whose a segment is, in enough detail to tell whether a Scope has it.
type Owner struct{ Tenant, Ancestors string }

// OwnerOf returns the owner of a segment or of a tally.
func OwnerOf(segment *chandlerv1.Segment) Owner { return Owner{segment.Tenant, segment.Ancestors} }

// Counter counts how many seconds each owner's segments last on each day. Records may come in any order,
// repeat and overlap, so two counts of the same usage agree, and one that misses any of it is smaller.
// The zero Counter is empty.
type Counter struct {
	owners map[Owner]*[]span
	spans  int
}

// span is a record without its text.
type span struct {
	segment   uint64 // a hash
	from, end int64
}

var segmentSeed = maphash.MakeSeed()

// Add counts a segment or a gap, unless it is made up. Gaps have the zero Owner.
func (c *Counter) Add(r *chandlerv1.UsageRecord) {
	if r.Subject == chandlerv1.SubjectDay || r.Synthetic || r.From >= r.End {
		return
	}
	c.add(OwnerOf(&r.Segment), span{maphash.Comparable(segmentSeed, r.Segment), r.From, r.End})
}

// Merge adds all that another Counter has counted.
func (c *Counter) Merge(other *Counter) {
	for owner, spans := range other.owners {
		c.add(owner, *spans...)
	}
}

func (c *Counter) add(owner Owner, spans ...span) {
	if c.owners == nil {
		c.owners = map[Owner]*[]span{}
	}
	if c.owners[owner] == nil {
		c.owners[owner] = new([]span)
	}
	*c.owners[owner] = append(*c.owners[owner], spans...)
	c.spans += len(spans)
}

// Len returns the number of records that have been added and not forgotten.
func (c *Counter) Len() int { return c.spans }

// Forget drops the records that have ended by a midnight.
func (c *Counter) Forget(midnight int64) {
	c.spans = 0
	for owner, spans := range c.owners {
		*spans = slices.DeleteFunc(*spans, func(s span) bool { return s.end <= midnight })
		c.spans += len(*spans)
		if len(*spans) == 0 {
			delete(c.owners, owner)
		}
	}
}

// Seconds returns an owner's seconds on each day between two midnights, in order.
func (c *Counter) Seconds(owner Owner, from, end int64) []int64 {
	seconds := make([]int64, (end-from)/Day)
	spans := c.owners[owner]
	if spans == nil {
		return seconds
	}
	slices.SortFunc(*spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.segment, b.segment), cmp.Compare(a.from, b.from)) })
	var counted int64 // how far the present segment has been counted
	for i, s := range *spans {
		if i == 0 || s.segment != (*spans)[i-1].segment {
			counted = from
		}
		for counted = max(counted, s.from); counted < min(s.end, end); {
			next := min(Midnight(counted)+Day, s.end)
			seconds[(counted-from)/Day] += next - counted
			counted = next
		}
	}
	return seconds
}

// Close returns the tallies, and then the closing markers, of the days between two midnights.
func (c *Counter) Close(from, end int64) []chandlerv1.UsageRecord {
	var markers []chandlerv1.UsageRecord
	sums := make([]int64, (end-from)/Day)
	byName := func(a, b Owner) int {
		return cmp.Or(strings.Compare(a.Tenant, b.Tenant), strings.Compare(a.Ancestors, b.Ancestors))
	}
	for _, owner := range slices.SortedFunc(maps.Keys(c.owners), byName) {
		for i, seconds := range c.Seconds(owner, from, end) {
			if seconds > 0 {
				markers = append(markers, TallyMarker(owner, from+int64(i)*Day, seconds))
				sums[i] += seconds
			}
		}
	}
	for i, sum := range sums {
		day := from + int64(i)*Day
		markers = append(markers, withSeconds(ClosingMarker(day, day+Day), sum))
	}
	return markers
}
