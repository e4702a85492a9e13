package estimate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/terminal"
)

// Output is a value of --output. It implements pflag.Value.
type Output string

// The outputs.
const (
	Table Output = "table"
	JSON  Output = "json"
)

func (o *Output) String() string { return string(*o) }

// Type names the flag's value in the help.
func (*Output) Type() string { return "string" }

// Set refuses an unknown output.
func (o *Output) Set(name string) error {
	if *o = Output(name); *o != Table && *o != JSON {
		return fmt.Errorf("use %s or %s", Table, JSON)
	}
	return nil
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// table aligns cells, and makes them safe for a terminal. Flush reports any error of a write.
type table struct{ *tabwriter.Writer }

func newTable(w io.Writer) table { return table{tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)} }

func (t table) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = cmp.Or(terminal.Line(cell), "-")
	}
	_, _ = fmt.Fprintln(t, strings.Join(cells, "\t"))
}

// paragraph writes a line that is apart from the columns.
func (t table) paragraph(format string, args ...any) {
	_, _ = fmt.Fprintf(t, "\n%s\n", terminal.Line(fmt.Sprintf(format, args...)))
}

// money rounds an exact decimal to two places, or to as many more as it takes to show that it is not zero.
func money(exact string) string {
	amount, err := decimal.NewFromString(exact)
	if err != nil {
		return ""
	}
	places := int32(2)
	for !amount.IsZero() && amount.Round(places).IsZero() {
		places++
	}
	return amount.StringFixed(places)
}

// monthly words a cost so that nobody takes a part for the whole.
func monthly(cost billingv1.Cost, currency string) string {
	figure := strings.TrimSpace(money(cost.MonthlyCost) + " " + currency)
	switch {
	case cost.MonthlyCost == "":
		return "unknown"
	case cost.Incomplete:
		return "at least " + figure
	}
	return figure
}
