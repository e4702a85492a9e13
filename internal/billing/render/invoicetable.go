package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/terminal"
)

// textTable aligns rows of other people's text. A row without cells starts a block with columns of its own.
type textTable struct{ *tabwriter.Writer }

func newTextTable(w io.Writer) textTable { return textTable{tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)} }

func (t textTable) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = cmp.Or(terminal.Line(cell), "-")
	}
	_, _ = fmt.Fprintln(t, strings.Join(cells, "\t")) // Flush reports the error
}

// InvoiceTable writes an invoice for a terminal.
func InvoiceTable(w io.Writer, inv *invoice.Invoice) error {
	sections, err := invoice.Sections(inv.Lines)
	if err != nil {
		return err
	}
	t := newTextTable(w)
	if inv.Synthetic {
		t.row(syntheticNotice)
		t.row()
	}
	for _, f := range append([]fact{{"Invoice", inv.Number}}, headOf(inv)...) {
		t.row(f.Name+":", f.Value)
	}
	t.row()
	t.row("TENANT", "KIND", "TYPE", "RESOURCE", "CLASS", "QUANTITY", "UNIT PRICE", "COST "+inv.Currency)
	for _, l := range inv.Lines {
		t.row(cmp.Or(l.Tenant, otherTenants), l.Kind, l.Type, l.ResourceType, l.Class, l.Quantity, l.UnitPrice, l.Cost)
	}
	if len(sections) > 1 {
		t.row()
		t.row("TENANT", "COST "+inv.Currency)
		for _, s := range sections {
			t.row(cmp.Or(s.Tenant, otherTenants), s.Cost.String())
		}
	}
	t.row()
	for _, f := range append(footOf(inv), fact{"Total before tax", inv.Total + " " + inv.Currency}) {
		t.row(f.Name+":", f.Value)
	}
	if len(inv.Gaps) > 0 {
		t.row()
		t.row(gapsNotice)
	}
	for _, gap := range inv.Gaps {
		t.row(readable(gap.Start)+" to "+readable(gap.End), gap.Reason)
	}
	return t.Flush()
}

// InvoicesTable writes a line for each invoice.
func InvoicesTable(w io.Writer, all []invoice.Invoice) error {
	t := newTextTable(w)
	if len(all) == 0 {
		t.row("No invoices.")
		return t.Flush()
	}
	t.row("NUMBER", "MONTH", "TENANT", "CUSTOMER", "REFERENCE", "TOTAL")
	for _, inv := range all {
		total := inv.Total + " " + inv.Currency
		if inv.Synthetic {
			total += " (synthetic)"
		}
		t.row(inv.Number, inv.Month, inv.Tenant, inv.Customer.Name, inv.Customer.Reference, total)
	}
	return t.Flush()
}
