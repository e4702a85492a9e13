package render

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/billing/invoice"
)

const (
	syntheticNotice = "This invoice is synthetic: its usage was made up for a demonstration. Do not pay it."
	gapsNotice      = "Metering had gaps. What came and went inside one is not billed, and other changes in it have estimated times."
	otherTenants    = "Other sub-tenants"
)

// InvoiceFormat writes an invoice in one form.
type InvoiceFormat func(io.Writer, *invoice.Invoice) error

// NamedForInvoice returns the InvoiceFormat that --output names.
func NamedForInvoice(name string) (InvoiceFormat, error) {
	switch strings.ToLower(name) {
	case "table":
		return InvoiceTable, nil
	case "json":
		return func(w io.Writer, inv *invoice.Invoice) error { return writeJSON(w, inv) }, nil
	case "csv":
		return InvoiceCSV, nil
	case "html":
		return InvoiceHTML, nil
	}
	return nil, fmt.Errorf("--output %q: use table, json, csv or html", name)
}

// InvoicesFormat writes the totals of some invoices in one form.
type InvoicesFormat func(io.Writer, []invoice.Invoice) error

// NamedForInvoices returns the InvoicesFormat that --output names.
func NamedForInvoices(name string) (InvoicesFormat, error) {
	switch strings.ToLower(name) {
	case "table":
		return InvoicesTable, nil
	case "json":
		return func(w io.Writer, all []invoice.Invoice) error { return writeJSON(w, all) }, nil
	case "csv":
		return InvoicesCSV, nil
	}
	return nil, fmt.Errorf("--output %q: use table, json or csv", name)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// fact is a line of an invoice's head or foot.
type fact struct{ Name, Value string }

// headOf returns who an invoice is from and for, and when. What is not set is left out.
func headOf(inv *invoice.Invoice) (head []fact) {
	for _, f := range []fact{
		{"From", inv.Provider}, {"To", inv.Customer.Name}, {"Reference", inv.Customer.Reference}, {"Tenant", inv.Tenant},
		{"Period", readable(inv.Start) + " to " + readable(inv.End) + " UTC"}, {"Issued", inv.IssuedAt.UTC().Format(time.DateOnly)},
	} {
		if f.Value != "" {
			head = append(head, f)
		}
	}
	return head
}

// footOf returns the amounts that add up to an invoice's total.
func footOf(inv *invoice.Invoice) []fact {
	foot := []fact{{"Subtotal", inv.Subtotal}}
	if inv.Discount != "0" {
		foot = append(foot, fact{"Discount of " + inv.Customer.DiscountPercent + "%", negated(inv.Discount)})
	}
	if inv.Rounding != "0" {
		foot = append(foot, fact{"Rounding", inv.Rounding})
	}
	return foot
}

func negated(amount string) string {
	if number, err := decimal.NewFromString(amount); err == nil {
		return number.Neg().String()
	}
	return amount
}

// readable leaves out a time of day that is midnight.
func readable(t metav1.Time) string {
	return strings.TrimSuffix(t.UTC().Format(time.DateTime), " 00:00:00")
}
