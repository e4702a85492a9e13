// Package render prints a UsageReport for people, programs and spreadsheets.
package render

import (
	"encoding/json"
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
func JSON(w io.Writer, r *billingv1.UsageReport) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// Notes returns what a reader should know before invoicing from a report.
func Notes(r *billingv1.UsageReport) []string {
	const maxGaps = 5
	var notes []string
	if tenant := r.Query.Tenant; len(r.Report.Consumers) == 0 && tenant != "" && !strings.HasPrefix(tenant, "tenant-") {
		notes = append(notes, "a tenant goes by its namespace, such as tenant-"+tenant)
	}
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

// charges returns the parts of a consumption that have one price each.
func charges(c billingv1.Consumption) []billingv1.Charge {
	if len(c.Charges) > 0 {
		return c.Charges
	}
	return []billingv1.Charge{{Quantity: c.Quantity, UnitPrice: c.UnitPrice, Cost: c.Cost}}
}

// resourceName is the resource type, with its storage class or pool if it has one.
func resourceName(c billingv1.Consumption) string {
	if class := c.StorageClass + c.Pool; class != "" {
		return c.ResourceType + "/" + class
	}
	return c.ResourceType
}
