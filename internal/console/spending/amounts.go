package spending

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// NoPrice stands in for the cost of usage of which nothing has a price.
const NoPrice = "no price"

type resourceWords struct{ label, unit string }

var resourceNames = map[string]resourceWords{
	billingv1.VCPUHours:                {"CPU", "vCPU-hours"},
	billingv1.MemoryGiBHours:           {"Memory", "GiB-hours"},
	billingv1.EphemeralStorageGiBHours: {"Scratch space", "GiB-hours"},
	billingv1.PersistentVolumeGBHours:  {"Storage", "GB-hours"},
	billingv1.IPAddressHours:           {"IP addresses", "address-hours"},
	billingv1.LoadBalancerHours:        {"Load balancers", "balancer-hours"},
	billingv1.PlanMonths:               {"Plans", "months"},
	billingv1.BackupGBHours:            {"Backups", "GB-hours"},
	billingv1.LifetimeHours:            {"Running time", "hours"},
}

func wordsFor(resourceType string) resourceWords {
	return cmp.Or(resourceNames[resourceType], resourceWords{resourceType, "unit-hours"})
}

// Labels returns what people call some resource types.
func Labels(resourceTypes []string) (labels []string) {
	for _, each := range resourceTypes {
		labels = append(labels, wordsFor(each).label)
	}
	return labels
}

// Cost spells an exact cost. One that leaves out what has no price does not pass for the whole.
func Cost(exact string, partial bool) string { return formatPartial(number(exact), partial) }

// Price spells the cost of a month with its currency. It is empty if there is no figure to give.
func Price(cost billingv1.Cost, currency string) string {
	if amount := Cost(cost.MonthlyCost, cost.Incomplete); cost.MonthlyCost != "" && amount != NoPrice {
		return amount + " " + currency
	}
	return ""
}

// CostOf returns the cost of one release in a report that is grouped by application.
func CostOf(r *billingv1.Report, release string) string {
	sum, partial := decimal.Zero, false
	for _, c := range r.Consumers {
		if c.Application == release {
			sum, partial = sum.Add(number(c.Cost)), partial || lacksPrice(r, c.Consumptions...)
		}
	}
	return formatPartial(sum, partial)
}

func lacksPrice(r *billingv1.Report, consumptions ...billingv1.Consumption) bool {
	return slices.ContainsFunc(consumptions, func(c billingv1.Consumption) bool {
		return slices.Contains(r.Unpriced, c.ResourceType) && slices.ContainsFunc(c.Parts(), func(part billingv1.Charge) bool { return part.Cost == "" })
	})
}

func formatPartial(n decimal.Decimal, partial bool) string {
	switch {
	case !partial:
		return format(n)
	case n.IsZero():
		return NoPrice
	}
	return "at least " + grouped(n.RoundFloor(2).StringFixed(2))
}

// number reads one of a report's decimals. An absent one is zero.
func number(text string) decimal.Decimal {
	n, _ := decimal.NewFromString(text)
	return n
}

// format rounds to hundredths, but never shows something as nothing.
func format(n decimal.Decimal) string {
	if n.IsPositive() && n.Round(2).IsZero() {
		return "< 0.01"
	}
	return grouped(n.StringFixed(2))
}

func grouped(digits string) string {
	end := strings.IndexByte(digits+".", '.')
	for i := end - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
