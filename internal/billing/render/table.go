package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

type column struct {
	title string
	value func(*billingv1.Consumer) string
}

// Table writes a line for each consumer and a column for each resource, then the totals.
func Table(w io.Writer, r *billingv1.UsageReport) error {
	consumers := r.Report.Consumers
	if len(consumers) == 0 {
		_, err := fmt.Fprintf(w, "No usage from %s to %s.\n", timestamp(r.Query.StartTimestamp), timestamp(r.Query.EndTimestamp))
		return err
	}
	columns := tableColumns(r)
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	line := func(cell func(column) string) {
		cells := make([]string, len(columns))
		for i, c := range columns {
			cells[i] = printable(cmp.Or(cell(c), "-"))
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // Flush reports the error
	}
	line(func(c column) string { return c.title })
	total := billingv1.Consumer{Tenant: "TOTAL", Consumptions: r.Report.Totals, Cost: r.Report.Cost}
	for _, consumer := range append(slices.Clip(consumers), total) {
		line(func(c column) string { return c.value(&consumer) })
	}
	return table.Flush()
}

func tableColumns(r *billingv1.UsageReport) []column {
	columns := slices.DeleteFunc([]column{
		{"TENANT", func(c *billingv1.Consumer) string { return c.Tenant }},
		{"APPLICATION", func(c *billingv1.Consumer) string { return c.Application }},
		{"KIND", func(c *billingv1.Consumer) string { return c.Kind }},
		{"TYPE", func(c *billingv1.Consumer) string { return c.Type }},
		{"WORKLOAD", func(c *billingv1.Consumer) string { return c.Workload }},
		{"FROM", func(c *billingv1.Consumer) string {
			if r.Query.Step == "" || c.StartTimestamp.IsZero() {
				return ""
			}
			return timestamp(c.StartTimestamp)
		}},
	}, func(unused column) bool {
		return !slices.ContainsFunc(r.Report.Consumers, func(c billingv1.Consumer) bool { return unused.value(&c) != "" })
	})
	for _, total := range r.Report.Totals {
		name := resourceName(total)
		columns = append(columns, column{name, func(c *billingv1.Consumer) string {
			for _, consumption := range c.Consumptions {
				if resourceName(consumption) == name {
					return consumption.Quantity.String()
				}
			}
			return ""
		}})
	}
	if r.Report.Currency != "" {
		columns = append(columns, column{"COST " + r.Report.Currency, func(c *billingv1.Consumer) string { return c.Cost }})
	}
	return columns
}

// printable quotes text that would move the cursor or break the table: tenants write kinds and types.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
