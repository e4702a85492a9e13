// Package report turns usage records into the consumers of a UsageReport. It does no I/O.
//
// A quantity is the difference between two running totals of its segment, each rounded down to nine
// decimals. The totals depend on neither the window nor the grouping, so reports add up exactly.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// Limits of one report.
const (
	MaxConsumers = 100_000
	// MaxRecords bounds what is read, however few consumers it is summed into.
	MaxRecords = 1_000_000
	// MaxSteps bounds the number of segments times the steps that each of them touches.
	MaxSteps = 5_000_000
)

// TooLargeError says which field of a query to change, and how.
type TooLargeError struct{ Field, Advice string }

func (e *TooLargeError) Error() string { return e.Field + ": " + e.Advice }

// Builder gathers the records of one report. They may come in any order, repeat and overlap.
type Builder struct {
	query      billingv1.Query
	scope      usage.Scope
	start, end int64
	months     calendar

	segments []*chandlerv1.UsageRecord
	gaps     []chandlerv1.UsageRecord
	tenants  sets.Set[string]
}

// NewBuilder returns a Builder for a valid query.
func NewBuilder(query billingv1.Query) *Builder {
	return &Builder{
		query: query, scope: ScopeOf(query), start: query.StartTimestamp.Unix(), end: query.EndTimestamp.Unix(),
		months: calendarMonths, tenants: sets.New[string](),
	}
}

// ScopeOf returns whose usage a query asks for.
func ScopeOf(query billingv1.Query) usage.Scope {
	scope := usage.Scope{Tenant: query.Tenant, SubTenants: query.IncludeSubTenants, Workload: query.Workload, Exclude: map[string]bool{}}
	for _, tenant := range query.ExcludeTenants {
		scope.Exclude[tenant] = true
	}
	return scope
}

// Add takes the part of a record that the query asks for.
func (b *Builder) Add(r chandlerv1.UsageRecord) error {
	if err := usage.CheckFormat(r.Segment); err != nil {
		return err
	}
	if r.Subject == chandlerv1.SubjectDay {
		return nil
	}
	r.From, r.End = max(r.From, b.start), min(r.End, b.end)
	switch {
	case r.From >= r.End:
	case r.Subject == chandlerv1.SubjectGap:
		b.gaps = append(b.gaps, r)
	case !b.scope.Has(&r.Segment):
	case len(b.segments) == MaxRecords:
		return &TooLargeError{"endTimestamp", fmt.Sprintf("the window holds more than %d records; ask for a shorter one or for one tenant, and add the reports up", MaxRecords)}
	default:
		b.segments = append(b.segments, &r)
		b.tenants.Insert(r.Tenant)
	}
	return nil
}

// Tenants returns the tenants that have usage in the report.
func (b *Builder) Tenants() []string { return sets.List(b.tenants) }

// Build sums the records. prices may be nil.
func (b *Builder) Build(ctx context.Context, prices *Prices) (billingv1.Report, error) {
	b.unite()
	if err := b.checkSteps(); err != nil {
		return billingv1.Report{}, err
	}
	if b.query.ItemizePrices {
		prices = prices.itemized()
	}
	sums := newSums(b, prices)
	for i, r := range b.segments {
		if err := sums.add(r); err != nil {
			return billingv1.Report{}, err
		}
		if i%1024 == 0 && ctx.Err() != nil {
			return billingv1.Report{}, ctx.Err()
		}
	}
	report := sums.report()
	report.Gaps = b.uniteGaps()
	return report, nil
}

// unite gives each second of an object to one record: that of the segment which began first.
func (b *Builder) unite() {
	slices.SortFunc(b.segments, func(x, y *chandlerv1.UsageRecord) int {
		if order := cmp.Or(strings.Compare(x.UID, y.UID), cmp.Compare(x.Start, y.Start)); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(x.Resources, y.Resources), strings.Compare(x.Kind, y.Kind), strings.Compare(x.Type, y.Type),
			strings.Compare(x.Application, y.Application), strings.Compare(x.Ancestors, y.Ancestors), cmp.Compare(x.From, y.From))
	})
	united := b.segments[:0]
	for _, r := range b.segments {
		if n := len(united); n > 0 && united[n-1].UID == r.UID {
			last := united[n-1]
			if r.From = max(r.From, last.End); r.From >= r.End {
				continue
			}
			if r.From == last.End && r.Segment == last.Segment {
				last.End = r.End
				continue
			}
		}
		united = append(united, r)
	}
	b.segments = united
}

func (b *Builder) step() int64 {
	switch b.query.Step {
	case billingv1.StepHour:
		return 3600
	case billingv1.StepDay:
		return usage.Day
	}
	return 0
}

func (b *Builder) checkSteps() error {
	step := b.step()
	if step == 0 {
		return nil
	}
	var steps int64
	for _, r := range b.segments {
		steps += (r.End-1)/step - r.From/step + 1
	}
	if steps > MaxSteps {
		return &TooLargeError{"step", fmt.Sprintf("the usage falls into %d steps, and the limit is %d; use a longer step or a shorter window", steps, MaxSteps)}
	}
	return nil
}

func (b *Builder) uniteGaps() []billingv1.Gap {
	slices.SortFunc(b.gaps, func(x, y chandlerv1.UsageRecord) int {
		return cmp.Or(strings.Compare(x.Kind, y.Kind), cmp.Compare(x.From, y.From))
	})
	var gaps []billingv1.Gap
	for _, r := range b.gaps {
		if n := len(gaps) - 1; n >= 0 && gaps[n].Reason == r.Kind && r.From <= gaps[n].EndTimestamp.Unix() {
			gaps[n].EndTimestamp = timestamp(max(r.End, gaps[n].EndTimestamp.Unix()))
		} else {
			gaps = append(gaps, billingv1.Gap{StartTimestamp: timestamp(r.From), EndTimestamp: timestamp(r.End), Reason: r.Kind})
		}
	}
	slices.SortStableFunc(gaps, func(x, y billingv1.Gap) int { return x.StartTimestamp.Compare(y.StartTimestamp.Time) })
	return gaps
}

func timestamp(t int64) billingv1.Time { return billingv1.Time{Time: time.Unix(t, 0).UTC()} }
