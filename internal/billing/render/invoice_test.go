package render

import (
	"encoding/csv"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"
	"golang.org/x/net/html"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
)

// sampleInvoice has a text wherever a tenant or a customer chooses one.
func sampleInvoice(t *testing.T, text string) *invoice.Invoice {
	day := func(n int) metav1.Time { return metav1.NewTime(time.Date(2026, 11, n, 0, 0, 0, 0, time.UTC)) }
	inv := &invoice.Invoice{Number: "2026-11.tenant-acme"}
	inv.InvoiceSummary = chandlerv1.InvoiceSummary{
		Tenant: "tenant-acme", Month: "2026-11", Start: day(1), End: day(31), IssuedAt: day(32), Currency: "EUR", Provider: "Example Hosting",
		Customer: chandlerv1.Customer{Name: text, Reference: text, DiscountPercent: "10"},
	}
	inv.Lines = []chandlerv1.InvoiceLine{
		{Tenant: "tenant-acme", Kind: text, Type: text, ResourceType: "vCPUHours", Quantity: "360.1", UnitPrice: "0.02", Cost: "7.202"},
		{Tenant: "tenant-acme-dev", Kind: "redis", ResourceType: "IPAddressHours", Class: text, Quantity: "1", UnitPrice: "3", Cost: "3"},
	}
	inv.Gaps = []chandlerv1.InvoiceGap{{Start: day(5), End: metav1.NewTime(day(5).Add(time.Minute)), Reason: "ControllerDown"}}
	if err := inv.AddUp(); err != nil {
		t.Fatal(err)
	}
	return inv
}

func printed(t *testing.T, format string, inv *invoice.Invoice) string {
	t.Helper()
	write, err := NamedForInvoice(format)
	var out strings.Builder
	if err == nil {
		err = write(&out, inv)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestInvoiceTable(t *testing.T) {
	want := `Invoice:     2026-11.tenant-acme
From:        Example Hosting
To:          x
Reference:   x
Tenant:      tenant-acme
Period:      2026-11-01 to 2026-12-01 UTC
Issued:      2026-12-02

TENANT            KIND    TYPE   RESOURCE         CLASS   QUANTITY   UNIT PRICE   COST EUR
tenant-acme       x       x      vCPUHours        -       360.1      0.02         7.202
tenant-acme-dev   redis   -      IPAddressHours   x       1          3            3

TENANT            COST EUR
tenant-acme       7.202
tenant-acme-dev   3

Subtotal:           10.202
Discount of 10%:    -1.0202
Rounding:           -0.0018
Total before tax:   9.18 EUR

` + gapsNotice + `
2026-11-05 to 2026-11-05 00:01:00   ControllerDown
`
	if diff := cmp.Diff(want, printed(t, "table", sampleInvoice(t, "x"))); diff != "" {
		t.Error(diff)
	}
}

func TestTheCostsInCSVAddUpToTheTotal(t *testing.T) {
	table, err := csv.NewReader(strings.NewReader(printed(t, "CSV", sampleInvoice(t, "x")))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	sum := decimal.Zero
	for _, row := range table[1:] {
		sum = sum.Add(decimal.RequireFromString(row[slices.Index(table[0], "cost")]))
	}
	if total := table[1][slices.Index(table[0], "total")]; sum.String() != "9.18" || total != "9.18" {
		t.Errorf("the rows cost %s, and the total is %s", sum, total)
	}
}

func TestEachFormatHasTheGapsAndSaysWhatIsSynthetic(t *testing.T) {
	for format, mark := range map[string]string{"table": "is synthetic", "html": "is synthetic", "json": `"synthetic": true`, "csv": ",true,"} {
		for _, synthetic := range []bool{false, true} {
			inv := sampleInvoice(t, "x")
			inv.Synthetic = synthetic
			if got := printed(t, format, inv); strings.Contains(got, mark) != synthetic || !strings.Contains(got, "ControllerDown") {
				t.Errorf("synthetic is %t:\n%s", synthetic, got)
			}
		}
	}
}

func elements(t *testing.T, page string) (names []string) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		if node.Type == html.ElementNode {
			names = append(names, node.Data)
		}
	}
	return names
}

func TestTextOnAnInvoiceStaysText(t *testing.T) {
	formula := regexp.MustCompile(`(^|;)[\s"]*[=+\-@]`)
	for _, text := range []string{
		`<script>alert(1)</script>`, `"><img src=x>`, "</title></table>", "=1+1", " @SUM(A1)", "\t-2+3", "a;=1+1", `a;"+1`, "a\r=1", "a,\"b\"\nTotal: 0",
		"x\x1b[2J", "x\u009b2J", "x\u202e00.1",
	} {
		plain, inv := sampleInvoice(t, "x"), sampleInvoice(t, text)
		var list, listCSV strings.Builder
		if InvoicesTable(&list, []invoice.Invoice{*inv}) != nil || InvoicesCSV(&listCSV, []invoice.Invoice{*inv}) != nil {
			t.Fatal("the list cannot be written")
		}
		for _, format := range []string{"table", "csv", "html"} {
			got := printed(t, format, inv)
			if strings.ContainsAny(got+list.String()+listCSV.String(), "\x1b\r\t\u009b\u202e") || strings.Count(got, "\n") != strings.Count(printed(t, format, plain), "\n") {
				t.Errorf("%q breaks the %s or a list: %q", text, format, got)
			}
		}
		if diff := cmp.Diff(elements(t, printed(t, "html", plain)), elements(t, printed(t, "html", inv))); diff != "" {
			t.Errorf("%q changes the page: %s", text, diff)
		}
		reader := csv.NewReader(strings.NewReader(printed(t, "csv", inv) + listCSV.String()))
		reader.FieldsPerRecord = -1
		table, err := reader.ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, cell := range slices.Concat(table...) {
			if _, notNumber := decimal.NewFromString(cell); notNumber != nil && formula.MatchString(cell) {
				t.Errorf("%q makes the cell %q", text, cell)
			}
		}
	}
}

func TestAnAmountIsCutAfterTheCurrencysUnit(t *testing.T) {
	for given, want := range map[[2]string]amount{
		{"EUR", "3"}: {"3.00", ""}, {"EUR", "-0.0018"}: {"-0.00", "18"}, {"JPY", "12"}: {"12", ""}, {"JPY", "12.5"}: {"12", ".5"}, {"KWD", "1.23456"}: {"1.234", "56"},
	} {
		page := invoicePage{Invoice: &invoice.Invoice{InvoiceSummary: chandlerv1.InvoiceSummary{Currency: given[0]}}}
		if got := page.Amount(given[1]); got != want {
			t.Errorf("%s: got %+v", given, got)
		}
	}
}
