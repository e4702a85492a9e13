// Package invoice turns the consumers of usage reports into invoices, and those into their stored form and back.
// It does no I/O.
//
// Lines, subtotal and discount are exact. Only the total is rounded, and the invoice shows by how much.
package invoice

import (
	"cmp"
	"fmt"

	"github.com/shopspring/decimal"
	"golang.org/x/text/currency"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// Invoice is one invoice with all its lines.
type Invoice struct {
	// Number is unique in a cluster, and is the name of the invoice's objects.
	Number string `json:"number"`
	chandlerv1.InvoiceSummary
	chandlerv1.InvoiceDetails
}

// Number names the nth invoice of a month, from 1, for a tenant's name. Only a name that changed hands has a second.
func Number(month Month, tenant string, nth int) string {
	if nth == 1 {
		return fmt.Sprintf("%s.%s", month, tenant)
	}
	return fmt.Sprintf("%s.%s.%d", month, tenant, nth)
}

// Decimals returns how many a currency's smallest unit has, and whether the currency is known. Others have two.
func Decimals(code string) (decimals int32, known bool) {
	unit, err := currency.ParseISO(code)
	if err != nil {
		return 2, false
	}
	scale, _ := currency.Standard.Rounding(unit)
	return int32(scale), true
}

// AddUp sets the amounts of an invoice from its lines, its currency and its customer's discount. Half a unit is rounded up.
func (inv *Invoice) AddUp() error {
	percent, err := decimal.NewFromString(cmp.Or(inv.Customer.DiscountPercent, "0"))
	// The exponent is checked first, since comparing 1e999999999 would take all memory.
	if err != nil || percent.Exponent() < -400 || percent.Exponent() > 2 || percent.IsNegative() || percent.GreaterThan(decimal.NewFromInt(100)) {
		return fmt.Errorf("spec.billing.discountPercent of %s is %q; make it a number from 0 to 100", inv.Tenant, inv.Customer.DiscountPercent)
	}
	subtotal, err := Sum(inv.Lines)
	if err != nil {
		return err
	}
	decimals, _ := Decimals(inv.Currency)
	discount := subtotal.Mul(percent).Shift(-2)
	exact := subtotal.Sub(discount)
	total := exact.Round(decimals)
	inv.Subtotal, inv.Discount, inv.Rounding, inv.Total = subtotal.String(), discount.String(), total.Sub(exact).String(), total.StringFixed(decimals)
	return nil
}

// Sum returns the exact cost of some lines.
func Sum(lines []chandlerv1.InvoiceLine) (sum decimal.Decimal, _ error) {
	for _, line := range lines {
		cost, err := decimal.NewFromString(line.Cost)
		if err != nil {
			return sum, fmt.Errorf("the cost of %s in %s: %w", line.ResourceType, line.Tenant, err)
		}
		sum = sum.Add(cost)
	}
	return sum, nil
}
