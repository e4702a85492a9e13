package render

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/terminal"
)

var (
	// A spreadsheet that is set up for decimal commas starts a cell after each semicolon, quoted or not.
	formulaStart = regexp.MustCompile(`((?:^|;)[ "]*)([=+\-@])`)
	plainNumber  = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)
)

// textCell keeps a spreadsheet from running any part of a text as a formula, and a terminal from obeying it.
func textCell(text string) string { return formulaStart.ReplaceAllString(terminal.Line(text), "$1'$2") }

// numberCell leaves a negative amount a number.
func numberCell(amount string) string {
	if plainNumber.MatchString(amount) {
		return amount
	}
	return textCell(amount)
}

func timeCell(t metav1.Time) string { return t.UTC().Format(time.RFC3339) }

var identityColumns = []string{"invoice", "month", "payer", "customer", "reference", "provider", "issued", "currency", "total", "synthetic"}

func identityCells(inv *invoice.Invoice) []string {
	return []string{
		textCell(inv.Number), textCell(inv.Month), textCell(inv.Tenant), textCell(inv.Customer.Name), textCell(inv.Customer.Reference),
		textCell(inv.Provider), timeCell(inv.IssuedAt), textCell(inv.Currency), numberCell(inv.Total), strconv.FormatBool(inv.Synthetic),
	}
}

// InvoiceCSV writes a row for each line, then one each for the discount and the rounding, so that the column "cost" adds
// up to the total. Gaps follow as rows that cost 0.
func InvoiceCSV(w io.Writer, inv *invoice.Invoice) error {
	rows := [][]string{slices.Concat(identityColumns,
		[]string{"entry", "start", "end", "tenant", "kind", "type", "resourceType", "class", "quantity", "unitPrice", "cost", "note"})}
	identity := identityCells(inv)
	add := func(entry string, start, end metav1.Time, l chandlerv1.InvoiceLine, note string) {
		rows = append(rows, slices.Concat(identity, []string{
			entry, timeCell(start), timeCell(end), textCell(l.Tenant), textCell(l.Kind), textCell(l.Type), textCell(l.ResourceType), textCell(l.Class),
			numberCell(l.Quantity), numberCell(l.UnitPrice), numberCell(l.Cost), textCell(note),
		}))
	}
	for _, line := range inv.Lines {
		add("usage", inv.Start, inv.End, line, "")
	}
	if inv.Discount != "0" {
		add("discount", inv.Start, inv.End, chandlerv1.InvoiceLine{Cost: negated(inv.Discount)}, inv.Customer.DiscountPercent+"%")
	}
	add("rounding", inv.Start, inv.End, chandlerv1.InvoiceLine{Cost: inv.Rounding}, "")
	for _, gap := range inv.Gaps {
		add("gap", gap.Start, gap.End, chandlerv1.InvoiceLine{Cost: "0"}, gap.Reason)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// InvoicesCSV writes a row for each invoice.
func InvoicesCSV(w io.Writer, all []invoice.Invoice) error {
	rows := [][]string{slices.Concat(identityColumns, []string{"start", "end", "subtotal", "discount", "rounding"})}
	for i := range all {
		inv := &all[i]
		rows = append(rows, append(identityCells(inv),
			timeCell(inv.Start), timeCell(inv.End), numberCell(inv.Subtotal), numberCell(inv.Discount), numberCell(inv.Rounding)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
