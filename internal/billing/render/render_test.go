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

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

func sample(kind string) *billingv1.UsageReport {
	start, end := billingv1.NewTime(time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)), billingv1.NewTime(time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC))
	cpu := billingv1.Consumption{ResourceType: "vCPUHours", Quantity: "360", Cost: "8.4", Charges: []billingv1.Charge{
		{Quantity: "240", UnitPrice: "0.02", Cost: "4.8"}, {Quantity: "120", UnitPrice: "0.03", Cost: "3.6"},
	}}
	disk := billingv1.Consumption{ResourceType: "PersistentVolumeGBHours", StorageClass: "nvme", Quantity: "0.000000001"}
	return &billingv1.UsageReport{
		Query: billingv1.Query{Tenant: "tenant-acme", StartTimestamp: start, EndTimestamp: end},
		Report: billingv1.Report{
			CompleteThrough: end, Currency: "EUR", Cost: "8.4", Totals: []billingv1.Consumption{cpu, disk},
			Consumers: []billingv1.Consumer{
				{Tenant: "tenant-acme", Kind: kind, Source: "Pod", Workload: "db-0", StartTimestamp: start, EndTimestamp: end, Cost: "8.4", Consumptions: []billingv1.Consumption{cpu}},
				{Tenant: "tenant-acme-dev", StartTimestamp: start, EndTimestamp: end, Consumptions: []billingv1.Consumption{disk}},
			},
		},
	}
}

// itemized is the sample as FOCUS needs it: all of it priced, and each charge with its price's name and times.
func itemized(kind string) *billingv1.UsageReport {
	r := sample(kind)
	r.Query.ItemizePrices = true
	start, end := r.Query.StartTimestamp, r.Query.EndTimestamp
	change := billingv1.NewTime(start.AddDate(0, 0, 20))
	cpu := r.Report.Consumers[0].Consumptions[0].Charges
	cpu[0].PriceID, cpu[0].StartTimestamp, cpu[0].EndTimestamp = "vCPUHours", start, change
	cpu[1].PriceID, cpu[1].StartTimestamp, cpu[1].EndTimestamp = "vCPUHours;kind=postgres", change, end
	disk := &r.Report.Consumers[1].Consumptions[0]
	disk.Charges = []billingv1.Charge{{Quantity: disk.Quantity, UnitPrice: "0", Cost: "0", PriceID: disk.ResourceType, StartTimestamp: start, EndTimestamp: end}}
	return r
}

func text(t *testing.T, format Format, r *billingv1.UsageReport) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func rows(t *testing.T, format Format, r *billingv1.UsageReport) (all []map[string]string) {
	t.Helper()
	lines, err := csv.NewReader(strings.NewReader(text(t, format, r))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, name := range lines[0] {
			row[name] = line[i]
		}
		all = append(all, row)
	}
	return all
}

func TestTable(t *testing.T) {
	want := `TENANT            KIND       WORKLOAD   vCPUHours   PersistentVolumeGBHours/nvme   COST EUR
tenant-acme       postgres   db-0       360         -                              8.4
tenant-acme-dev   -          -          -           0.000000001                    -
TOTAL             -          -          360         0.000000001                    8.4
`
	if diff := cmp.Diff(want, text(t, Table, sample("postgres"))); diff != "" {
		t.Error(diff)
	}
}

func TestATenantsTextStaysText(t *testing.T) {
	for kind, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "\t-2": "'\t-2", "+1": "'+1", "a,\"b\"\nc": "a,\"b\"\nc", "\x1b[2J": "\x1b[2J",
	} {
		if plain, focus := rows(t, CSV, sample(kind))[0]["kind"], rows(t, FOCUS, itemized(kind))[0]["x_Kind"]; plain != want || focus != want {
			t.Errorf("%q became %q and %q", kind, plain, focus)
		}
		if table := text(t, Table, sample(kind)); strings.Count(table, "\n") != 4 || strings.ContainsAny(table, "\t\x1b") {
			t.Errorf("%q breaks the table: %q", kind, table)
		}
	}
}

// The columns are those that FOCUS 1.2 (FinOps Foundation, CC BY 4.0) gives the feature level Mandatory,
// each with what it allows in a row of usage.
func TestFOCUSHasTheMandatoryColumns(t *testing.T) {
	const number, moment, name = `\d+(\.\d+)?`, `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`, `\S.*`
	mandatory := map[string]string{
		"BilledCost": number, "BillingAccountId": name, "BillingAccountName": name, "BillingCurrency": `[A-Z]{3}`,
		"BillingPeriodEnd": moment, "BillingPeriodStart": moment, "ChargeCategory": "Usage", "ChargeClass": "",
		"ChargeDescription": name, "ChargePeriodEnd": moment, "ChargePeriodStart": moment, "ContractedCost": number,
		"EffectiveCost": number, "InvoiceIssuerName": name, "ListCost": number, "PricingQuantity": number,
		"PricingUnit": `([A-Z]\w+-)?Hours`, "ProviderName": name, "PublisherName": name,
		"ServiceCategory": "Compute|Storage|Networking|Other", "ServiceName": name,
		// These are mandatory for a provider with a price list.
		"ContractedUnitPrice": number, "ListUnitPrice": number, "SkuId": name, "SkuMeter": name, "SkuPriceDetails": "", "SkuPriceId": name,
	}
	others := []string{"ChargeFrequency", "ConsumedQuantity", "ConsumedUnit", "ResourceId", "ResourceName", "ResourceType", "SubAccountId", "SubAccountName"}
	all, billed := rows(t, FOCUS, itemized("postgres")), decimal.Zero
	for _, row := range all {
		for column, form := range mandatory {
			if value, ok := row[column]; !ok || !regexp.MustCompile("^("+form+")$").MatchString(value) {
				t.Fatalf("%s is %q (present: %t)", column, value, ok)
			}
		}
		for column := range row {
			if _, ok := mandatory[column]; !ok && !slices.Contains(others, column) && !strings.HasPrefix(column, "x_") {
				t.Errorf("%s is not in the specification, and lacks the prefix x_", column)
			}
		}
		if product := decimal.RequireFromString(row["ListUnitPrice"]).Mul(decimal.RequireFromString(row["PricingQuantity"])); product.String() != row["ListCost"] {
			t.Errorf("price times quantity is %s, and ListCost is %s", product, row["ListCost"])
		}
		billed = billed.Add(decimal.RequireFromString(row["BilledCost"]))
	}
	if len(all) != 3 || billed.String() != "8.4" {
		t.Errorf("%d rows bill %s, want 3 and 8.4", len(all), billed)
	}
}

func TestALineIsFinalOnlyIfItCannotGrow(t *testing.T) {
	for step, want := range map[billingv1.Step]string{"": "true", billingv1.StepDay: "false"} {
		r := sample("postgres")
		r.Query.Step, r.Query.EndTimestamp, r.Report.Provisional = step, billingv1.NewTime(r.Query.EndTimestamp.AddDate(0, 1, 0)), true
		if got := rows(t, CSV, r)[0]["provisional"]; got != want {
			t.Errorf("with step %q, provisional is %s", step, got)
		}
	}
}

func TestFOCUSCutsThePeriodAtAPriceChange(t *testing.T) {
	var got []string
	for _, row := range rows(t, FOCUS, itemized("postgres"))[:2] {
		got = append(got, strings.Join([]string{row["SkuId"], row["SkuPriceId"], row["ChargePeriodStart"], row["ChargePeriodEnd"]}, " "))
	}
	want := []string{
		"vCPUHours vCPUHours 2026-11-01T00:00:00Z 2026-11-21T00:00:00Z",
		"vCPUHours vCPUHours;kind=postgres 2026-11-21T00:00:00Z 2026-12-01T00:00:00Z",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFOCUSNeedsPrices(t *testing.T) {
	for want, spoil := range map[string]func(*billingv1.UsageReport){
		"has no PriceList":       func(r *billingv1.UsageReport) { r.Report.Currency = "" },
		"none for LifetimeHours": func(r *billingv1.UsageReport) { r.Report.Unpriced = []string{"LifetimeHours"} },
		"upgrade Chandler":       func(r *billingv1.UsageReport) { r.Query.ItemizePrices = false },
	} {
		r := itemized("postgres")
		spoil(r)
		var out strings.Builder
		if err := FOCUS(&out, r); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("got %v after %d bytes, want %q", err, out.Len(), want)
		}
	}
}
