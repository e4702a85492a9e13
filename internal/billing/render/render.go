// Package render prints usage reports and invoices for people, programs and spreadsheets.
package render

import (
	"fmt"
	"io"
	"strings"
	"time"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// Format writes a report in one form.
type Format func(io.Writer, *billingv1.UsageReport) error

// Named returns the Format that --output names.
func Named(name string) (Format, error) {
	switch name {
	case "table":
		return Table, nil
	case "json":
		return JSON, nil
	case "csv":
		return CSV, nil
	case "focus":
		return FOCUS, nil
	}
	return nil, fmt.Errorf("--output %q: use table, json, csv or focus", name)
}

// JSON writes the report as the server gave it.
func JSON(w io.Writer, r *billingv1.UsageReport) error { return writeJSON(w, r) }

// Notes returns what a reader should know before invoicing from a report.
func Notes(r *billingv1.UsageReport) []string {
	const maxGaps = 5
	var notes []string
	if r.Report.Synthetic {
		notes = append(notes, "some of this usage is synthetic: it was made up for a demonstration")
	}
	if r.Report.Provisional {
		notes = append(notes, "usage after "+timestamp(r.Report.CompleteThrough)+" is provisional")
	}
	for i, gap := range r.Report.Gaps {
		if i == maxGaps {
			notes = append(notes, fmt.Sprintf("%d more gaps; --output json lists them", len(r.Report.Gaps)-maxGaps))
			break
		}
		notes = append(notes, fmt.Sprintf("gap in metering from %s to %s (%s)", timestamp(gap.StartTimestamp), timestamp(gap.EndTimestamp), gap.Reason))
	}
	if len(r.Report.Unpriced) > 0 {
		notes = append(notes, "no price for "+strings.Join(r.Report.Unpriced, ", "))
	}
	return notes
}

func timestamp(t billingv1.Time) string { return t.UTC().Format(time.RFC3339) }

// resourceName is the resource type, with its storage class or pool if it has one.
func resourceName(c billingv1.Consumption) string {
	if class := c.StorageClass + c.Pool; class != "" {
		return c.ResourceType + "/" + class
	}
	return c.ResourceType
}
