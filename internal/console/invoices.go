package console

import (
	"bytes"
	"fmt"
	"html/template"
	"net/http"
	"slices"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/billing/render"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/user"
)

type invoiceRow struct {
	chandlerv1.InvoiceSummary
	Number, Path string
}

// invoiceHead is an Invoice without its lines, which can be many.
type invoiceHead struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec chandlerv1.InvoiceSummary `json:"spec"`
}

// addInvoices puts the newest first. An invoice's number starts with its month.
func (v *visit) addInvoices(data *tenantPage) {
	heads, err := user.All[invoiceHead](v.ctx, v.scope, user.Invoices)
	var rows []invoiceRow
	for _, head := range slices.Backward(heads) {
		rows = append(rows, invoiceRow{InvoiceSummary: head.Spec, Number: head.Metadata.Name, Path: v.path("invoices/" + head.Metadata.Name)})
	}
	data.Invoices.set(rows, err)
}

func (v *visit) invoiceOfPath() (*invoice.Invoice, error) {
	stored, err := user.One[chandlerv1.Invoice](v.ctx, v.scope, user.Invoices, v.name)
	if err != nil {
		return nil, err
	}
	inv, err := invoice.Unpack(stored.Name, &stored.Spec)
	if err != nil {
		return nil, &refusal{http.StatusUnprocessableEntity, "This invoice cannot be shown", form.Sentence(err.Error())}
	}
	return inv, nil
}

type invoicePage struct {
	Path    string
	Article template.HTML
}

func (v *visit) showInvoice() error {
	inv, err := v.invoiceOfPath()
	if err != nil {
		return err
	}
	article, err := render.InvoiceArticle(inv)
	if err != nil {
		return err
	}
	return v.render(http.StatusOK, "invoice", "Invoice "+inv.Number, invoicePage{Path: v.path("invoices/" + inv.Number), Article: article})
}

func (v *visit) downloadInvoice() error {
	inv, err := v.invoiceOfPath()
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := render.InvoiceCSV(&file, inv); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="invoice-%s.csv"`, inv.Number))
	_, _ = file.WriteTo(v.w) // the browser has gone
	return nil
}
