package invoices

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// totals returns "number total" for each of a month's invoices.
func totals(t *testing.T, month invoice.Month, flags ...string) (all []string) {
	t.Helper()
	for _, inv := range invoiced.List(t, env, month, flags...) {
		all = append(all, strings.TrimPrefix(inv.Number, month.String()+".")+" "+inv.Total)
	}
	return all
}

func expectEqual(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// expectAsReported compares an invoice's subtotal and quantities with the usage report on its tenant.
func expectAsReported(t *testing.T, inv invoice.Invoice) {
	t.Helper()
	var answer billingv1.UsageReport
	metered.Must(t, json.Unmarshal([]byte(env.Chandler(t, "usage", "--tenant", inv.Tenant, "--include-sub-tenants", "--month", inv.Month, "-o", "json")), &answer))
	expectEqual(t, "the subtotal of "+inv.Number, answer.Report.Cost, inv.Subtotal)
	left := map[string]decimal.Decimal{"cost": decimal.RequireFromString(inv.Subtotal)}
	for _, consumer := range answer.Report.Consumers {
		for _, c := range consumer.Consumptions {
			key := consumer.Tenant + " " + c.ResourceType
			left[key] = left[key].Add(decimal.RequireFromString(c.Quantity.String()))
		}
	}
	for _, line := range inv.Lines {
		key := line.Tenant + " " + line.ResourceType
		left[key], left["cost"] = left[key].Sub(decimal.RequireFromString(line.Quantity)), left["cost"].Sub(decimal.RequireFromString(line.Cost))
	}
	for key, difference := range left {
		if !difference.IsZero() {
			t.Errorf("the lines of %s miss %s of %s", inv.Number, difference, key)
		}
	}
}

func TestTheDemonstrationCanBeClosed(t *testing.T) {
	t.Parallel()
	month := invoiced.MonthsAgo(1)
	invoiced.Expect(t, invoiced.Close(env, month).OK(t), "tenant-acme", "tenant-globex", "(synthetic)")
	expectAsReported(t, invoiced.Read(t, env, "tenant-acme", month))
	viewer := invoiced.As("tenant-acme", "view")
	for format, words := range map[string]string{"table": "is synthetic", "html": "is synthetic", "json": `"synthetic": true`, "csv": ",true,usage,"} {
		invoiced.Expect(t, invoiced.Show(env, "tenant-acme", month, append(viewer, "-o", format)...).OK(t), words, "tenant-acme-dev", "Acme Ltd")
	}
	invoiced.Expect(t, env.Kubectl(t, invoiced.As("tenant-acme", "view", "get", "invoices")...), "SYNTHETIC", "true")
	invoiced.Expect(t, env.Chandler(t, invoiced.As("tenant-acme", "view", "usage", "--month", month.String())...), "postgres-orders-0")
}

func TestAMonthThatIsNotReadyIsRefused(t *testing.T) {
	t.Parallel()
	invoiced.Expect(t, invoiced.Close(env, invoiced.MonthsAgo(-1)).Fails(t), "cannot be closed", "provisional")
	invoiced.Expect(t, invoiced.Close(env, invoiced.MonthsAgo(60)).Fails(t), "nothing to invoice")
	invoiced.Expect(t, env.ChandlerCmd("invoice", "close").Fails(t), "--month", "2026-11")

	month := invoiced.MonthsAgo(50)
	invoiced.Backfill(t, env, invoiced.Pod("tenant-early", "a", "example.com/late=1", month.Start(), 48*hour),
		invoiced.Pod(root, "platform", "example.com/ours=1", month.Start(), hour)) // nobody pays for this, so it needs no price
	invoiced.Expect(t, invoiced.Close(env, month).Fails(t), "unpriced", "example.com/late", "tenant-early")
	invoiced.AddPrices(env, invoiced.Price("example.com/late", "2", invoiced.Day(month, 2))).OK(t)
	invoiced.Expect(t, invoiced.Close(env, month).Fails(t), "unpriced", "example.com/late")
	invoiced.AddPrices(env, invoiced.Price("example.com/late", "1", undated)).OK(t)
	preview := invoiced.Close(env, month, "--dry-run").Run(t)
	invoiced.Expect(t, preview.Stdout+preview.Stderr, "72.00 EUR", "tenant-early has no customer", "nothing has been written")
	if stored := env.Kubectl(t, "get", "closedmonths,invoicerecords,pricelists", "-o", "jsonpath={..metadata.name} {..status}"); strings.Contains(stored, month.String()) {
		t.Errorf("refusals and a dry run have left something: %s", stored)
	}
}

func TestClosingAMonthLeavesTheOneBeforeClosable(t *testing.T) {
	const resource = "example.com/seats"
	earlier, later := invoiced.MonthsAgo(36), invoiced.MonthsAgo(35)
	invoiced.AddPrices(env, invoiced.Price(resource, "1", later.Start())).OK(t)
	invoiced.Backfill(t, env, invoiced.Pod("tenant-orderly", "a", resource+"=1", earlier.Start(), hour), invoiced.Pod("tenant-orderly", "b", resource+"=1", later.Start(), hour))
	invoiced.Expect(t, invoiced.Close(env, later).Fails(t), earlier.String()+" is still open", resource)
	invoiced.AddPrices(env, invoiced.Price(resource, "2", undated)).OK(t)
	invoiced.Expect(t, invoiced.Close(env, later).OK(t), "1.00")
	invoiced.Expect(t, invoiced.Close(env, earlier).OK(t), "2.00")
}

func TestAResellersMonth(t *testing.T) {
	month := invoiced.MonthsAgo(3)
	invoiced.AddPrices(env, invoiced.Price("example.com/seat", "1", undated), invoiced.Price("example.com/seat", "1.5", invoiced.Day(month, 11))).OK(t)
	t.Parallel()
	shop := invoiced.Tenant(t, env, root, "shop", `{subTenants: {max: 2}, billing: {name: Shop GmbH, reference: PO-7, discountPercent: 50}}`)
	invoiced.Tenant(t, env, "tenant-shop", "sub", `{billing: {name: Sub, discountPercent: 100}}`)
	invoiced.Tenant(t, env, root, "idle", `{}`)
	invoiced.Backdate(t, env, "tenant-idle", invoiced.Day(month, 20))
	gap := usage.Gap(billingv1.GapControllerDown, invoiced.Day(month, 5).Unix(), invoiced.Day(month, 5).Unix()+90)
	invoiced.Backfill(t, env, gap,
		invoiced.Pod("tenant-shop", "a", "cpu=0.333", month.Start().Add(-hour), 101*hour+7*time.Second),
		invoiced.Pod("tenant-shop-sub", "b", "example.com/seat=1", invoiced.Day(month, 10), 48*hour),
		invoiced.Pod("tenant-shop-sub-gone", "c", "cpu=1", month.End().Add(-10*hour), 20*hour),
		invoiced.Pod("outside", "d", "cpu=1", month.Start(), hour))

	env.Kubectl(t, "create", "clusterrolebinding", "closer", "--clusterrole=chandler-invoice-closer", "--user=closer")
	env.Kubectl(t, "create", "rolebinding", "closer", "--clusterrole=chandler-invoice-customers", "--user=closer", "-n", root)
	testenv.Eventually(t, func() error {
		return testenv.Lacking(invoiced.Close(env, month, "--as=closer", "--dry-run").Run(t).Stdout, "Shop GmbH")
	})
	shop.Edit(t, `{billing: {discountPercent: 12.5}}`)

	t.Run("three at once issue each invoice once", func(t *testing.T) {
		results := make([]testenv.Result, 3)
		var group sync.WaitGroup
		for i := range results {
			group.Go(func() { results[i] = invoiced.Close(env, month, "--as=closer", "-o", "json").Run(t) })
		}
		group.Wait()
		issued := 0
		for _, result := range results {
			var count int
			_, tail, _ := strings.Cut(result.Stderr, "2 invoice(s), ")
			if _, err := fmt.Sscan(tail, &count); err != nil || result.Code != 0 || result.Stdout != results[0].Stdout {
				t.Fatalf("%+v", results)
			}
			issued += count
		}
		expectEqual(t, "invoices issued", 2, issued)
		expectEqual(t, "totals", []string{"tenant-idle 0.00", "tenant-shop 53.26"}, totals(t, month))
	})

	inv := invoiced.Read(t, env, "tenant-shop", month)
	t.Run("it adds up, with the reseller's discount alone", func(t *testing.T) {
		expectAsReported(t, inv)
		expectEqual(t, "customer", chandlerv1.Customer{Name: "Shop GmbH", Reference: "PO-7", DiscountPercent: "12.5"}, inv.Customer)
		// 0.333 CPUs for 100 h 7 s and one for 10 h at 0.02; a seat for a day at 1 and a day at 1.5.
		expectEqual(t, "amounts", []string{"60.86601295", "7.60825161875", "0.00223866875"}, []string{inv.Subtotal, inv.Discount, inv.Rounding})
		if len(inv.Gaps) != 2 || inv.Gaps[1].Reason != gap.Kind || inv.Gaps[1].End.Unix() != gap.End || inv.Synthetic {
			t.Errorf("the invoice is %+v", inv)
		}
	})
	t.Run("who may read", func(t *testing.T) { testReaders(t, month, inv) })
	t.Run("nobody may write", func(t *testing.T) { testWriters(t, month, inv) })
	t.Run("closing again changes nothing, and replaces a lost copy", func(t *testing.T) {
		shop.Edit(t, `{billing: {name: Renamed, discountPercent: 90}}`)
		invoiced.AddPrices(env, invoiced.Price("example.com/seat", "9", month.End())).OK(t)
		env.Kubectl(t, "delete", "invoice", inv.Number, "-n", "tenant-shop")
		invoiced.Expect(t, invoiced.Close(env, month).Run(t).Stderr, "2 invoice(s), 0 of them new")
		expectEqual(t, "the record", inv, invoiced.Read(t, env, "tenant-shop", month))
		expectEqual(t, "the copy", inv, invoiced.Read(t, env, "tenant-shop", month, invoiced.As("tenant-shop", "view")...))
	})
}

func testReaders(t *testing.T, month invoice.Month, inv invoice.Invoice) {
	for _, role := range []string{"view", "use", "admin"} {
		expectEqual(t, "the invoice of "+role, inv, invoiced.Read(t, env, "tenant-shop", month, invoiced.As("tenant-shop", role)...))
	}
	expectEqual(t, "its list", []string{"tenant-shop 53.26"}, totals(t, month, invoiced.As("tenant-shop", "view")...))
	invoiced.Expect(t, env.Kubectl(t, invoiced.As("tenant-shop", "view", "get", "invoice", inv.Number, "-o", "yaml")...), `total: "53.26"`, "tenant-shop-sub-gone")
	for _, other := range []string{"tenant-idle", "tenant-shop-sub"} {
		invoiced.Expect(t, invoiced.Show(env, "tenant-shop", month, invoiced.As(other, "admin")...).Fails(t), "forbidden")
	}
	invoiced.Expect(t, invoiced.Show(env, "tenant-shop-sub", month).Fails(t), "has no invoice", "directly below the root")
	invoiced.Expect(t, invoiced.Show(env, "Shop", month).OK(t), inv.Number)
	for _, resource := range []string{"invoices", "invoicerecords", "billingaccounts", "closedmonths"} {
		invoiced.Expect(t, env.KubectlCmd(invoiced.As("tenant-shop", "admin", "get", resource, "-A")...).Fails(t), "forbidden")
	}
	invoiced.Expect(t, env.ChandlerCmd("invoice", "list", "-A", "--as=someone", "--as-group=tenant-shop-admin").Fails(t), "forbidden")
}

func testWriters(t *testing.T, month invoice.Month, inv invoice.Invoice) {
	invoiced.Expect(t, invoiced.Close(env, invoiced.MonthsAgo(4), invoiced.As("tenant-shop", "admin")...).Fails(t), "chandler-invoice-closer")
	env.Kubectl(t, "create", "rolebinding", "owner", "--clusterrole=cluster-admin", "--user=owner", "-n", "tenant-shop")
	forged := strings.ReplaceAll(env.Kubectl(t, "get", "invoice", inv.Number, "-n", "tenant-shop", "-o", "yaml"), inv.Number, "forged")
	const cheaper = `{"spec": {"total": "1.00"}}`
	for _, who := range [][]string{{"--as=someone", "--as-group=tenant-shop-admin"}, {"--as=system:serviceaccount:tenant-shop:chandler-installer"}, {"--as=owner"}} {
		kubectl := func(args ...string) testenv.Cmd {
			return env.KubectlCmd(append(append(args, "-n", "tenant-shop"), who...)...)
		}
		invoiced.Expect(t, kubectl("create", "-f", "-").Stdin(forged).Fails(t), "forbidden")
		invoiced.Expect(t, kubectl("annotate", "invoice", inv.Number, "paid=true").Fails(t), "forbidden")
		invoiced.Expect(t, kubectl("delete", "invoice", inv.Number).Fails(t), "forbidden")
		invoiced.Expect(t, kubectl("delete", "invoicerecord", inv.Number).Fails(t), "forbidden")
	}
	// Nor may the platform's administrator.
	for _, resource := range []string{"invoice", "invoicerecord"} {
		invoiced.Expect(t, env.KubectlCmd("patch", resource, inv.Number, "-n", "tenant-shop", "--type=merge", "-p", cheaper).Fails(t), "never changes")
	}
	invoiced.Expect(t, env.KubectlCmd("label", "invoicerecord", inv.Number, chandlerv1.MonthLabel+"-").Fails(t), "never change")
	invoiced.Expect(t, env.KubectlCmd("delete", "invoicerecord", inv.Number).Fails(t), "chandler.io/discard")
	invoiced.Expect(t, env.KubectlCmd("delete", "closedmonth", month.String()).Fails(t), "cannot be reopened")
	invoiced.Expect(t, env.KubectlCmd("patch", "closedmonth", month.String(), "--type=merge", "-p", `{"complete": false}`).Fails(t), "cannot be reopened")
	env.Kubectl(t, "annotate", "invoicerecord", inv.Number, "example.com/paid=true")
}

// This stops the controller, so it runs alone. The tenants' accounts end today,
// so its month is later than those in which other tests count the invoices.
func TestANameChangesHands(t *testing.T) {
	month := invoiced.MonthsAgo(2)
	old := invoiced.Tenant(t, env, root, "reused", `{billing: {name: First, reference: A-1, discountPercent: 1}}`)
	invoiced.Backdate(t, env, "tenant-reused", invoiced.Day(month, 2))
	invoiced.Backfill(t, env, invoiced.Pod("tenant-reused", "theirs", "cpu=10", invoiced.Day(month, 3), 100*hour),
		invoiced.Pod("tenant-reused", "ours", "cpu=10", invoiced.Day(month, 20), 10*hour))

	// No controller sees the last edit.
	env.Stop(t, "controller")
	old.Edit(t, `{billing: {discountPercent: 10}}`).Delete(t)
	env.Start(t, "controller")
	env.Kubectl(t, "wait", "--for=delete", "--timeout=2m", "namespace/tenant-reused")
	invoiced.Tenant(t, env, root, "reused", `{billing: {name: Second}}`)
	invoiced.Backdate(t, env, "tenant-reused", invoiced.Day(month, 15))

	invoiced.Close(env, month).OK(t)
	expectEqual(t, "the platform's list", []string{"tenant-reused 18.00", "tenant-reused.2 2.00"}, totals(t, month, "-n", "tenant-reused"))
	invoiced.Expect(t, invoiced.Show(env, "tenant-reused", month).Fails(t), "changed hands", "--number")
	first := invoiced.Read(t, env, "tenant-reused", month, "--number", month.String()+".tenant-reused")
	expectEqual(t, "the deleted customer", chandlerv1.Customer{Name: "First", Reference: "A-1", DiscountPercent: "10"}, first.Customer)

	successor := invoiced.As("tenant-reused", "admin")
	expectEqual(t, "the successor's list", []string{"tenant-reused.2 2.00"}, totals(t, month, successor...))
	if second := invoiced.Read(t, env, "tenant-reused", month, successor...); second.Customer.Name != "Second" || !second.Start.Equal(&first.End) {
		t.Errorf("the second invoice is %+v, after %+v", second, first)
	}
	ask := []string{"usage", "--tenant", "tenant-reused", "--month", month.String()}
	if seen := env.Chandler(t, append(ask, successor...)...); strings.Contains(seen, "theirs") || !strings.Contains(seen, "ours") {
		t.Errorf("the successor sees:\n%s", seen)
	}
	invoiced.Expect(t, env.Chandler(t, ask...), "theirs", "ours")
}

func TestAPlanIsOneLineForTheMonth(t *testing.T) {
	month := invoiced.MonthsAgo(20)
	invoiced.AddPrices(env, `{"resourceType": "PlanMonths", "kind": "web", "type": "Gold", "price": "29.99"}`).OK(t)
	t.Parallel()
	plan := invoiced.Pod("tenant-planned", "site", cozyv1.PlanResource+"=1", month.Start().Add(-hour), 1000*hour)
	pod := invoiced.Pod("tenant-planned", "site-0", "cpu=4", month.Start(), hour)
	plan.Type, pod.Covered = "Gold", true
	invoiced.Backfill(t, env, plan, pod)
	invoiced.Close(env, month).OK(t)
	inv := invoiced.Read(t, env, "tenant-planned", month)
	expectAsReported(t, inv)
	want := chandlerv1.InvoiceLine{Tenant: inv.Tenant, Kind: "web", Type: "Gold", ResourceType: billingv1.PlanMonths, Quantity: "1", UnitPrice: "29.99", Cost: "29.99"}
	expectEqual(t, "the plan and the total", []any{want, "29.99"}, []any{inv.Lines[0], inv.Total})
	invoiced.Expect(t, env.Chandler(t, "usage", "--tenant", inv.Tenant, "--month", inv.Month, "-o", "focus"), ",1,Months,", "vCPUHours;covered-by-plan")
}
