package invoice

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

var number = decimal.RequireFromString

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func invoiceOf(currency, percent string, lines []chandlerv1.InvoiceLine) *Invoice {
	inv := &Invoice{Number: "2026-11.tenant-a"}
	inv.Tenant, inv.Currency, inv.Customer.DiscountPercent, inv.Lines = "tenant-a", currency, percent, lines
	return inv
}

func TestTheTotalIsRoundedOnce(t *testing.T) {
	for _, c := range []struct{ currency, percent, costs, total string }{
		{"EUR", "", "0.004 0.004 0.004", "0.01"}, // each line alone would round to nothing
		{"EUR", "", "1.005", "1.01"},
		{"EUR", "", "1.004999999999999999999", "1.00"},
		{"EUR", "50", "0.009", "0.00"}, // a rounded subtotal would give 0.01
		{"EUR", "12.5", "100", "87.50"},
		{"EUR", "100", "3.333", "0.00"},
		{"EUR", "1e-7", "1000000000", "999999999.00"},
		{"EUR", "", "", "0.00"},
		{"JPY", "", "1234.5", "1235"},
		{"KWD", "", "1.23449", "1.234"},
		{"CHF", "", "1.02", "1.02"}, // only cash goes by five centimes
		{"ZWG", "", "1.234", "1.23"},
	} {
		var lines []chandlerv1.InvoiceLine
		for _, cost := range strings.Fields(c.costs) {
			lines = append(lines, chandlerv1.InvoiceLine{Cost: cost})
		}
		inv := invoiceOf(c.currency, c.percent, lines)
		if must(t, inv.AddUp()); inv.Total != c.total {
			t.Errorf("%+v: got %s", c, inv.Total)
		}
	}
}

func TestABadDiscountIsRefused(t *testing.T) {
	for _, percent := range []string{"-1", "100.01", "ten", "1e999999999", "1e-999999999"} {
		if err := invoiceOf("EUR", percent, nil).AddUp(); !strings.Contains(fmt.Sprint(err), "discountPercent of tenant-a") {
			t.Errorf("%s: got %v", percent, err)
		}
	}
}

// randomUsage returns consumers of some sub-tenants and kinds, with what they cost in all.
func randomUsage(random *rand.Rand, tenants, kinds int) (consumers []billingv1.Consumer, cost decimal.Decimal) {
	for tenant := range tenants {
		for kind := range kinds {
			consumer := billingv1.Consumer{Tenant: fmt.Sprint("tenant-a-", tenant), Kind: fmt.Sprint("kind-", kind), Type: "primary"}
			for _, resource := range []string{"vCPUHours", "MemoryGiBHours", "PersistentVolumeGBHours", "example.com/new"} {
				quantity, price := decimal.New(random.Int64N(1e13), -9), decimal.New(1+random.Int64N(2), -3)
				consumer.Consumptions = append(consumer.Consumptions, billingv1.Consumption{
					ResourceType: resource, Quantity: json.Number(quantity.String()), UnitPrice: price.String(), Cost: quantity.Mul(price).String(),
				})
				cost = cost.Add(quantity.Mul(price))
			}
			consumers = append(consumers, consumer)
		}
	}
	return consumers, cost
}

func checkAddsUp(t *testing.T, inv *Invoice, cost decimal.Decimal) {
	t.Helper()
	sum := decimal.Zero
	for _, l := range inv.Lines {
		if !number(l.Quantity).Mul(number(l.UnitPrice)).Equal(number(l.Cost)) {
			t.Fatalf("a line is not its quantity times its price: %+v", l)
		}
		sum = sum.Add(number(l.Cost))
	}
	decimals, _ := Decimals(inv.Currency)
	if !sum.Equal(cost) || !sum.Equal(number(inv.Subtotal)) || !sum.Sub(number(inv.Discount)).Add(number(inv.Rounding)).Equal(number(inv.Total)) ||
		number(inv.Rounding).Abs().GreaterThan(decimal.New(5, -decimals-1)) {
		t.Fatalf("usage costs %s and the lines %s, and the invoice is %+v", cost, sum, inv.InvoiceSummary)
	}
}

func TestLinesAddUpInAnyOrderAndSplit(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		first, firstCost := randomUsage(random, random.IntN(4), 2)
		second, secondCost := randomUsage(random, random.IntN(4), 2)
		lines, err := Lines(slices.Concat(first, second))
		must(t, err)
		reordered, err := Lines(slices.Concat(second, first))
		must(t, err)
		if diff := cmp.Diff(lines, reordered); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
		inv := invoiceOf([]string{"EUR", "JPY", "KWD"}[random.IntN(3)], decimal.New(random.Int64N(10001), -2).String(), lines)
		must(t, inv.AddUp())
		checkAddsUp(t, inv, firstCost.Add(secondCost))
	}
}

func TestUsageWithNoPriceMakesNoLine(t *testing.T) {
	partly := billingv1.Consumption{ResourceType: "vCPUHours", Cost: "1", Charges: []billingv1.Charge{{Quantity: "1"}, {Quantity: "1", UnitPrice: "1", Cost: "1"}}}
	if _, err := Lines([]billingv1.Consumer{{Consumptions: []billingv1.Consumption{partly}}}); !strings.Contains(fmt.Sprint(err), "no price") {
		t.Errorf("got %v", err)
	}
}
