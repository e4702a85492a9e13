//go:build long

package invoices

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/billing/report"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func TestLimits(t *testing.T) {
	env := start(t)
	t.Run("a reseller of 1,000 sub-tenants", func(t *testing.T) { testLargeReseller(t, env, invoiced.MonthsAgo(9)) })
	t.Run("more consumers than a report holds", func(t *testing.T) { testSplitReport(t, env, invoiced.MonthsAgo(8)) })
	t.Run("two changes of currency", func(t *testing.T) { testCurrencies(t, env) })
	t.Run("a full price list", func(t *testing.T) { testFullList(t, env) })
}

func testLargeReseller(t *testing.T, env *testenv.Env, month invoice.Month) {
	invoiced.Tenant(t, env, root, "big", "{}")
	invoiced.AddPrices(env, invoiced.Price("MemoryGiBHours", "0.0043", time.Time{})).OK(t)
	var records []chandlerv1.UsageRecord
	for i := range 7000 {
		r := invoiced.Pod(fmt.Sprint("tenant-big-customer", i%1000), fmt.Sprint("p", i), fmt.Sprint("cpu=0.37,memory=", 1e8+i), month.Start(), time.Duration(9001+i*331)*time.Second)
		r.Kind = fmt.Sprint("kind", i/1000)
		records = append(records, r)
	}
	invoiced.Backfill(t, env, records...)
	invoiced.Close(env, month).OK(t)
	inv := invoiced.Read(t, env, "tenant-big", month, invoiced.As("tenant-big", "view")...)
	sections, err := invoice.Sections(inv.Lines)
	metered.Must(t, err)
	expectEqual(t, "sub-tenants and lines", []int{1000, 21_000}, []int{len(sections), len(inv.Lines)})
	invoiced.Expect(t, env.Chandler(t, "usage", "-A", "--month", month.String(), "--group-by", "tenant"), " "+inv.Subtotal+"\n")
	t.Logf("it takes %d KiB", len(env.Kubectl(t, "get", "--raw", "/apis/chandler.io/v1alpha1/invoicerecords/"+inv.Number))>>10)
}

// A tenant's charts choose the types of its Workloads, and so how many consumers the month has.
func testSplitReport(t *testing.T, env *testenv.Env, month invoice.Month) {
	const pods = report.MaxConsumers + 1
	records := anHourEach(month, 1)
	for i := range pods {
		r := invoiced.Pod("tenant-noisy", fmt.Sprint("p", i), "cpu=1", month.Start().Add(time.Duration(i)*20*time.Second), 36*time.Second)
		r.Type = fmt.Sprint("type-", uint32(i)*2654435761)
		records = append(records, r)
	}
	invoiced.Backfill(t, env, records...)
	invoiced.Expect(t, env.ChandlerCmd("usage", "-A", "--month", month.String(), "--group-by", "kind").Fails(t), "more than 100000 consumers")
	invoiced.Close(env, month).OK(t)
	noisy := invoiced.Read(t, env, "tenant-noisy", month)
	expectEqual(t, "totals", []string{decimal.New(pods, -2).StringFixed(2), "1.00"}, []string{noisy.Total, invoiced.Read(t, env, "tenant-t0", month).Total})
	expectEqual(t, "gaps", []chandlerv1.InvoiceGap{{Start: metav1.NewTime(month.Start()), End: metav1.NewTime(month.End()), Reason: "BeforeMetering"}}, noisy.Gaps)
}

func testCurrencies(t *testing.T, env *testenv.Env) {
	euro, yen, dinar := invoiced.MonthsAgo(6), invoiced.MonthsAgo(5), invoiced.MonthsAgo(4)
	invoiced.Backfill(t, env, invoiced.Pod("tenant-t0", "all-along", "cpu=1", euro.End().Add(-hour), yen.End().Sub(yen.Start())+2*hour))
	invoiced.Expect(t, invoiced.Close(env, euro).OK(t), "1.00 EUR")
	env.Kubectl(t, "patch", "pricelist", "default", "--type=merge", "-p", fmt.Sprintf(
		`{"spec": {"currencyChanges": [{"effectiveFrom": "%s-01", "currency": "JPY"}, {"effectiveFrom": "%s-01", "currency": "KWD"}]}}`, yen, dinar))
	invoiced.Expect(t, invoiced.Close(env, yen).Fails(t), "unpriced", "vCPUHours") // a euro is not a yen
	invoiced.AddPrices(env, invoiced.Price("vCPUHours", "1.0001", yen.Start()), invoiced.Price("LifetimeHours", "0", yen.Start()),
		invoiced.Price("vCPUHours", "0.3335", dinar.Start()), invoiced.Price("LifetimeHours", "0", dinar.Start())).OK(t)
	invoiced.Expect(t, invoiced.Close(env, dinar).OK(t), "0.334 KWD")
	invoiced.Expect(t, invoiced.Close(env, yen).OK(t), fmt.Sprintf(" %.0f JPY", yen.End().Sub(yen.Start()).Hours()))
	invoiced.Expect(t, env.Chandler(t, "usage", "-A", "--month", euro.String()), "COST EUR")
	invoiced.Expect(t, env.ChandlerCmd("usage", "-A", "--from", euro.String()+"-15", "--to", yen.String()+"-15").Fails(t), "the currency changes to JPY")
	prices := env.Chandler(t, "catalog", "-o", "json")
	if invoiced.Expect(t, prices, `"currency": "KWD"`, "0.3335"); strings.Contains(prices, "1.0001") {
		t.Errorf("the catalog has a price in yen:\n%s", prices)
	}
	invoiced.Expect(t, env.KubectlCmd("patch", "pricelist", "default", "--type=merge", "-p", `{"spec": {"currencyChanges": null}}`).Fails(t), "cannot change")
}

// testFullList checks that the largest list, with ten years of locks, stays within the budget of admission policies.
func testFullList(t *testing.T, env *testenv.Env) {
	list := &chandlerv1.PriceList{ObjectMeta: metav1.ObjectMeta{Name: chandlerv1.PriceListName}}
	metered.Patch(t, env, list, "{}")
	later := invoiced.MonthsAgo(-2).Start()
	for i := len(list.Spec.Prices); i < 1999; i++ {
		list.Spec.Prices = append(list.Spec.Prices, chandlerv1.Price{
			ResourceType: "PersistentVolumeGBHours", Kind: fmt.Sprint("virtual-machine-", i), Type: "primary", Class: "replicated-nvme", Price: "1",
		})
	}
	metered.Must(t, env.Client.Update(t.Context(), list))
	for i := range 120 {
		invoice.Lock(list, &chandlerv1.ClosedMonth{
			ObjectMeta: metav1.ObjectMeta{Name: invoiced.MonthsAgo(10 + i).String()},
			Spec:       chandlerv1.ClosedMonthSpec{ResourceTypes: []string{"vCPUHours", "MemoryGiBHours", "PersistentVolumeGBHours", "LifetimeHours"}},
		})
	}
	metered.Must(t, env.Client.Status().Update(t.Context(), list))
	invoiced.Expect(t, invoiced.AddPrices(env, invoiced.Price("vCPUHours", "2", invoiced.Day(invoiced.MonthsAgo(4), 9))).Fails(t), "would reach a closed month")
	if result := invoiced.AddPrices(env, invoiced.Price("vCPUHours", "2", later)).Run(t); result.Code != 0 || strings.Contains(result.Stderr, "Warning") {
		t.Errorf("a later price: %+v", result)
	}
}
