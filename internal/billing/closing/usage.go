package closing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
)

// span is the time from start until end, which is left out.
type span struct{ start, end time.Time }

func (s span) isEmpty() bool { return !s.start.Before(s.end) }

// within returns the part of s that lies in another span.
func (s span) within(other span) span {
	if s.start.Before(other.start) {
		s.start = other.start
	}
	if s.end.After(other.end) {
		s.end = other.end
	}
	return s
}

// used is the sum of some final usage reports. A consumer may appear once for each of them.
type used struct {
	consumers []billingv1.Consumer
	gaps      []billingv1.Gap
}

// readUsage returns the final usage of a tenant and all below it. The root's own is left out: it has nobody to pay it.
func (c *Closer) readUsage(ctx context.Context, tenant string, window span) (used, error) {
	answer, err := usageclient.Report(ctx, c.Clients.Config, billingv1.Query{
		Tenant: tenant, IncludeSubTenants: true, ExcludeTenants: []string{cozyv1.RootTenant}, GroupBy: billingv1.ByPayer,
		StartTimestamp: billingv1.NewTime(window.start), EndTimestamp: billingv1.NewTime(window.end),
	})
	if isTooLarge(err) && window.end.Sub(window.start) > time.Hour {
		return c.readInHalves(ctx, tenant, window)
	}
	if err != nil {
		return used{}, err
	}
	report := answer.Report
	switch {
	case report.Provisional:
		return used{}, fmt.Errorf("its usage is provisional after %s; try again once metering has passed its end", moment(report.CompleteThrough.Time))
	case window.end.After(report.CheckedThrough.Time):
		return used{}, fmt.Errorf("its usage is provisional, since metering has closed the days only until %s; try again shortly", moment(report.CheckedThrough.Time))
	}
	return used{report.Consumers, report.Gaps}, nil
}

// readInHalves relies on reports of adjoining windows adding up exactly.
func (c *Closer) readInHalves(ctx context.Context, tenant string, window span) (used, error) {
	middle := window.start.Add(window.end.Sub(window.start) / 2).Truncate(time.Second)
	first, err := c.readUsage(ctx, tenant, span{window.start, middle})
	if err != nil {
		return used{}, err
	}
	second, err := c.readUsage(ctx, tenant, span{middle, window.end})
	if err != nil {
		return used{}, err
	}
	for _, gap := range second.gaps {
		i := slices.IndexFunc(first.gaps, func(g billingv1.Gap) bool {
			return g.Reason == gap.Reason && g.EndTimestamp.Equal(gap.StartTimestamp.Time)
		})
		if i >= 0 {
			first.gaps[i].EndTimestamp = gap.EndTimestamp
		} else {
			first.gaps = append(first.gaps, gap)
		}
	}
	return used{slices.Concat(first.consumers, second.consumers), first.gaps}, nil
}

// isTooLarge tells whether the server has refused a report for its number of records or of consumers.
func isTooLarge(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return false
	}
	return slices.ContainsFunc(status.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return cause.Type == metav1.CauseTypeFieldValueInvalid && (cause.Field == "query.endTimestamp" || cause.Field == "query.groupBy")
	})
}

// meteredPart returns the part of a window that lies after metering began.
func (u used) meteredPart(window span) span {
	for _, gap := range u.gaps {
		if gap.Reason == billingv1.GapBeforeMetering {
			window = window.within(span{gap.EndTimestamp.Time, window.end})
		}
	}
	return window
}

func (u used) gapsIn(window span) (gaps []chandlerv1.InvoiceGap) {
	for _, gap := range u.gaps {
		if part := (span{gap.StartTimestamp.Time, gap.EndTimestamp.Time}).within(window); !part.isEmpty() {
			gaps = append(gaps, chandlerv1.InvoiceGap{Start: metav1.NewTime(part.start), End: metav1.NewTime(part.end), Reason: gap.Reason})
		}
	}
	return gaps
}

func moment(t time.Time) string { return t.UTC().Format(time.RFC3339) }
