package render

import (
	_ "embed"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/terminal"
)

//go:embed invoice.html
var invoiceSource string

// InvoiceStyle is the style sheet of InvoiceArticle. On a screen, it touches nothing outside that element.
//
//go:embed invoice.css
var InvoiceStyle string

var invoiceTemplate = sync.OnceValue(func() *template.Template {
	// The template escapes markup. "text" also drops what would reorder a line, such as a change of writing direction.
	return template.Must(template.New("invoice").Funcs(template.FuncMap{
		"text": terminal.Line, "time": readable, "style": func() template.CSS { return template.CSS(InvoiceStyle) },
	}).Parse(invoiceSource))
})

type invoicePage struct {
	*invoice.Invoice
	Head, Foot []fact
	Sections   []invoice.Section

	SyntheticNotice, GapsNotice, OtherTenants string
}

// amount is an exact amount, cut after the currency's smallest unit so that the rest can be set smaller.
type amount struct{ Units, Rest string }

// Amount is for the template.
func (p invoicePage) Amount(exact string) amount {
	decimals, _ := invoice.Decimals(p.Currency)
	whole, fraction, _ := strings.Cut(exact, ".")
	if decimals == 0 {
		return amount{whole, strings.TrimSuffix("."+fraction, ".")}
	}
	fraction += strings.Repeat("0", max(0, int(decimals)-len(fraction)))
	return amount{whole + "." + fraction[:decimals], fraction[decimals:]}
}

// InvoiceHTML writes a page for print that has no script and loads nothing.
func InvoiceHTML(w io.Writer, inv *invoice.Invoice) error { return writeInvoice(w, "invoice", inv) }

// InvoiceArticle returns the content of that page, for use in another.
func InvoiceArticle(inv *invoice.Invoice) (template.HTML, error) {
	var article strings.Builder
	err := writeInvoice(&article, "article", inv)
	return template.HTML(article.String()), err // html/template has escaped it
}

func writeInvoice(w io.Writer, part string, inv *invoice.Invoice) error {
	sections, err := invoice.Sections(inv.Lines)
	if err != nil {
		return err
	}
	return invoiceTemplate().ExecuteTemplate(w, part, invoicePage{
		Invoice: inv, Head: headOf(inv), Foot: footOf(inv), Sections: sections,
		SyntheticNotice: syntheticNotice, GapsNotice: gapsNotice, OtherTenants: otherTenants,
	})
}
