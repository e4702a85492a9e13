package render

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// FOCUS writes a cost and usage file by version 1.2 of the FinOps Open Cost and Usage Specification.
// The report must have been asked for with ItemizePrices. The billing period is its window.
func FOCUS(w io.Writer, r *billingv1.UsageReport) error {
	if err := checkFOCUS(r); err != nil {
		return err
	}
	fixed := func(text string) func(line) string { return func(line) string { return text } }
	provider := fixed(cmp.Or(r.Report.Provider, "Chandler"))
	account := func(l line) string { return cmp.Or(r.Query.Tenant, l.consumer.Tenant) }
	tenant := func(l line) string { return l.consumer.Tenant }
	cost := func(l line) string { return l.charge.Cost }
	price := func(l line) string { return l.charge.UnitPrice }
	sku := func(l line) string { return l.consumption.ResourceType }
	quantity := func(l line) string { return l.charge.Quantity.String() }
	unit := func(l line) string { return meaningOf(l).unit }
	return writeCSV(w, r, []field{
		{"BilledCost", cost},
		{"BillingAccountId", account},
		{"BillingAccountName", account},
		{"BillingCurrency", fixed(r.Report.Currency)},
		{"BillingPeriodEnd", fixed(timestamp(r.Query.EndTimestamp))},
		{"BillingPeriodStart", fixed(timestamp(r.Query.StartTimestamp))},
		{"ChargeCategory", fixed("Usage")},
		{"ChargeClass", fixed("")},
		{"ChargeDescription", func(l line) string { return resourceName(l.consumption) }},
		{"ChargeFrequency", fixed("Usage-Based")},
		{"ChargePeriodEnd", func(l line) string { return timestamp(chargePeriod(l).end) }},
		{"ChargePeriodStart", func(l line) string { return timestamp(chargePeriod(l).start) }},
		{"ConsumedQuantity", quantity},
		{"ConsumedUnit", unit},
		{"ContractedCost", cost},
		{"ContractedUnitPrice", price},
		{"EffectiveCost", cost},
		{"InvoiceIssuerName", provider},
		{"ListCost", cost},
		{"ListUnitPrice", price},
		{"PricingQuantity", quantity},
		{"PricingUnit", unit},
		{"ProviderName", provider},
		{"PublisherName", provider},
		{"ResourceId", resourceID},
		{"ResourceName", func(l line) string { return cmp.Or(l.consumer.Workload, l.consumer.Application) }},
		{"ResourceType", resourceKind},
		{"ServiceCategory", func(l line) string { return meaningOf(l).category }},
		{"ServiceName", func(l line) string { return strings.TrimSpace(l.consumer.Kind + " " + meaningOf(l).category) }},
		{"SkuId", sku},
		{"SkuMeter", sku},
		{"SkuPriceDetails", fixed("")},
		{"SkuPriceId", func(l line) string { return l.charge.PriceID }},
		{"SubAccountId", tenant},
		{"SubAccountName", tenant},
		{"x_Application", func(l line) string { return l.consumer.Application }},
		{"x_Kind", func(l line) string { return l.consumer.Kind }},
		{"x_Type", func(l line) string { return l.consumer.Type }},
		{"x_Provisional", provisional},
		{"x_Synthetic", synthetic},
	})
}

// checkFOCUS refuses a report that lacks what a row of usage may not leave empty.
func checkFOCUS(r *billingv1.UsageReport) error {
	switch {
	case r.Report.Currency == "":
		return errors.New("--output focus needs costs and a currency, and the cluster has no PriceList; create one, or use --output csv")
	case len(r.Report.Unpriced) > 0:
		return fmt.Errorf(`--output focus needs a price for all usage, and there is none for %s; add one to the PriceList ("0" for what is free), or use --output csv`,
			strings.Join(r.Report.Unpriced, ", "))
	case !r.Query.ItemizePrices:
		return errors.New("--output focus needs query.itemizePrices, which this server has ignored; upgrade Chandler in the cluster")
	}
	return nil
}

type period struct{ start, end billingv1.Time }

// chargePeriod is the step, within which no price changes. Without steps it is the time at the line's price.
func chargePeriod(l line) period {
	if l.Query.Step != "" {
		return period{l.consumer.StartTimestamp, l.consumer.EndTimestamp}
	}
	return period{l.charge.StartTimestamp, l.charge.EndTimestamp}
}

// meaning is a resource type in the specification's words. A service has one category there, so the
// category is a part of the service's name.
type meaning struct{ unit, category string }

func meaningOf(l line) meaning {
	switch name := l.consumption.ResourceType; {
	case name == billingv1.VCPUHours:
		return meaning{"Core-Hours", "Compute"}
	case slices.Contains([]string{billingv1.MemoryGiBHours, billingv1.EphemeralStorageGiBHours}, name), strings.HasPrefix(name, "hugepages-"):
		return meaning{"GiB-Hours", "Compute"}
	case name == billingv1.PersistentVolumeGBHours || name == billingv1.BackupGBHours:
		return meaning{"GB-Hours", "Storage"}
	case name == billingv1.IPAddressHours:
		return meaning{"Address-Hours", "Networking"}
	case name == billingv1.LoadBalancerHours:
		return meaning{"Balancer-Hours", "Networking"}
	case name == billingv1.PlanMonths:
		return meaning{"Months", "Other"}
	case name == billingv1.LifetimeHours:
		return meaning{"Hours", "Other"}
	}
	return meaning{"Unit-Hours", "Compute"}
}

func resourceKind(l line) string {
	if l.consumer.Source == "" && l.consumer.Application != "" {
		return "Application"
	}
	return l.consumer.Source
}

func resourceID(l line) string {
	kind := resourceKind(l)
	if kind == "" {
		return ""
	}
	return l.consumer.Tenant + "/" + kind + "/" + cmp.Or(l.consumer.Workload, l.consumer.Application)
}
