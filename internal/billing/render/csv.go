package render

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"unicode"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// line is one charge with all that surrounds it.
type line struct {
	*billingv1.UsageReport
	consumer    *billingv1.Consumer
	consumption billingv1.Consumption
	charge      billingv1.Charge
}

type field struct {
	name  string
	value func(line) string
}

// CSV writes a line for each consumer, resource and price.
func CSV(w io.Writer, r *billingv1.UsageReport) error {
	return writeCSV(w, r, []field{
		{"tenant", func(l line) string { return l.consumer.Tenant }},
		{"application", func(l line) string { return l.consumer.Application }},
		{"kind", func(l line) string { return l.consumer.Kind }},
		{"type", func(l line) string { return l.consumer.Type }},
		{"source", func(l line) string { return l.consumer.Source }},
		{"workload", func(l line) string { return l.consumer.Workload }},
		{"start", func(l line) string { return timestamp(l.consumer.StartTimestamp) }},
		{"end", func(l line) string { return timestamp(l.consumer.EndTimestamp) }},
		{"resourceType", func(l line) string { return l.consumption.ResourceType }},
		{"class", func(l line) string { return l.consumption.StorageClass + l.consumption.Pool }},
		{"quantity", func(l line) string { return l.charge.Quantity.String() }},
		{"unitPrice", func(l line) string { return l.charge.UnitPrice }},
		{"cost", func(l line) string { return l.charge.Cost }},
		{"currency", func(l line) string { return l.Report.Currency }},
		{"provisional", provisional},
		{"synthetic", synthetic},
	})
}

// provisional tells whether a line may still change. Without steps, one that is idle now may grow later.
func provisional(l line) string {
	return strconv.FormatBool(l.Report.Provisional && (l.Query.Step == "" || l.consumer.EndTimestamp.After(l.Report.CompleteThrough.Time)))
}

func synthetic(l line) string { return strconv.FormatBool(l.consumer.Synthetic) }

func writeCSV(w io.Writer, r *billingv1.UsageReport, fields []field) error {
	out := csv.NewWriter(w)
	cells := make([]string, len(fields))
	write := func(cell func(field) string) {
		for i, f := range fields {
			cells[i] = inert(cell(f))
		}
		_ = out.Write(cells) // Error reports it
	}
	write(func(f field) string { return f.name })
	for i := range r.Report.Consumers {
		consumer := &r.Report.Consumers[i]
		for _, consumption := range consumer.Consumptions {
			for _, charge := range consumption.Parts() {
				write(func(f field) string { return f.value(line{r, consumer, consumption, charge}) })
			}
		}
	}
	out.Flush()
	return out.Error()
}

// inert keeps a spreadsheet from running a cell as a formula. No number in a report is negative.
func inert(cell string) string {
	if text := strings.TrimLeftFunc(cell, unicode.IsSpace); text != "" && strings.ContainsRune("=+-@", rune(text[0])) {
		return "'" + cell
	}
	return cell
}
