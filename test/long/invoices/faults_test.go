//go:build long

package invoices

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/closing"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// closeWith closes a month, and calls before ahead of each write. If that fails, the write is not sent.
func closeWith(t *testing.T, env *testenv.Env, month invoice.Month, before func(path string) error) error {
	config := rest.CopyConfig(env.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/usagereports") {
				if err := before(r.URL.Path); err != nil {
					return nil, err
				}
			}
			return next.RoundTrip(r)
		})
	})
	clients, err := kube.NewClients(config)
	metered.Must(t, err)
	_, err = (&closing.Closer{Clients: clients}).Close(t.Context(), month)
	return err
}

// dieAfter lets some writes through, and no more.
func dieAfter(writes int) func(string) error {
	var sent atomic.Int64
	return func(string) error {
		if sent.Add(1) > int64(writes) {
			return errors.New("the process has died")
		}
		return nil
	}
}

func TestFaultsWhileClosing(t *testing.T) {
	// A closing of three tenants, of which one still exists, locks, begins, issues three, completes and delivers.
	const tenants, writes, many = 3, 7, 400
	env := start(t)
	invoiced.Tenant(t, env, root, "t0", "{}")
	raced, killed, forced := invoiced.MonthsAgo(20), invoiced.MonthsAgo(19), invoiced.MonthsAgo(1)
	records := append(append(anHourEach(raced, tenants), anHourEach(killed, many)...), anHourEach(forced, tenants)...)
	for i := range writes {
		records = append(records, anHourEach(invoiced.MonthsAgo(18-i), tenants)...)
	}
	invoiced.Backfill(t, env, records...)

	t.Run("a price is edited between the report and the lock", func(t *testing.T) {
		edit := sync.OnceFunc(func() { setCPUPrice(env, "2").OK(t) })
		metered.Must(t, closeWith(t, env, raced, func(string) error { edit(); return nil }))
		expectAlike(t, env, raced, tenants, "2.00")
	})
	t.Run("it stops before each of its writes", func(t *testing.T) {
		for i := range writes {
			month := invoiced.MonthsAgo(18 - i)
			if closeWith(t, env, month, dieAfter(i)) == nil {
				t.Fatalf("it has closed a month with %d writes", i)
			}
			env.Kubectl(t, "patch", "pricelist", "default", "--type=merge", "-p", fmt.Sprintf(`{"spec": {"provider": "Attempt %d"}}`, i))
			// Only this month can refuse a price from its own first day. Before the lock, the next attempt takes it.
			repriced := invoiced.AddPrices(env, invoiced.Price("vCPUHours", "3", month.Start())).Run(t)
			if (repriced.Code == 0) != (i == 0) {
				t.Fatalf("a new price after %d writes: %+v", i, repriced)
			}
			invoiced.Close(env, month).OK(t)
			expectAlike(t, env, month, tenants, "3.00")
			invoiced.Show(env, "tenant-t0", month, invoiced.As("tenant-t0", "view")...).OK(t)
		}
	})
	t.Run("the command is killed", func(t *testing.T) {
		count := func() int {
			var list chandlerv1.InvoiceRecordList
			metered.Must(t, env.Client.List(t.Context(), &list, client.MatchingLabels{chandlerv1.MonthLabel: killed.String()}))
			return len(list.Items)
		}
		running := invoiced.Close(env, killed).Start(t)
		testenv.Eventually(t, func() error {
			if count() == 0 {
				return errors.New("no invoice yet: " + running.Output())
			}
			return nil
		})
		running.Stop()
		t.Logf("killed with %d of %d invoices", count(), many)
		invoiced.Close(env, killed).OK(t)
		expectAlike(t, env, killed, many, "2.00")
	})
	t.Run("a price is forced past admission between two attempts", func(t *testing.T) {
		if closeWith(t, env, forced, dieAfter(3)) == nil {
			t.Fatal("it has closed the month")
		}
		env.Kubectl(t, "delete", "validatingadmissionpolicybinding", "chandler-prices")
		testenv.Eventually(t, func() error {
			return testenv.Lacking(invoiced.AddPrices(env, invoiced.Price("vCPUHours", "4", forced.Start())).Run(t).Stdout, "patched")
		})
		invoiced.Expect(t, invoiced.Close(env, forced).Fails(t), "closed only in part", "the PriceList differs")
		env.Kubectl(t, "patch", "pricelist", "default", "--type=json", "-p", `[{"op": "remove", "path": "/spec/prices/3"}]`)
		invoiced.Close(env, forced).OK(t)
		expectAlike(t, env, forced, tenants, "3.00")
	})
}

// The ledger is edited to say that metering began before a past month, in a way that asks for no markers of its days.
func TestAMeteredMonth(t *testing.T) {
	env, month := start(t), invoiced.MonthsAgo(2)
	invoiced.Tenant(t, env, root, "t0", "{billing: {name: Newcomer, discountPercent: 50}}")
	invoiced.Backdate(t, env, "tenant-t0", invoiced.Day(month, 10))
	invoiced.Backfill(t, env, append(anHourEach(month, 1), invoiced.Pod("tenant-t0", "b", "cpu=8", invoiced.Day(month, 10), hour))...)
	env.Stop(t, layout.Controller)
	closedUntil := func(day time.Time) {
		metered.Patch(t, env, metered.Ledger(t, env, func(chandlerv1.LedgerStatus) bool { return true }), fmt.Sprintf(
			`{"status": {"meteringSince": %[1]q, "markedThrough": %[1]q, "archivedThrough": %[2]q}}`, month.Start().Format(time.RFC3339), day.Format(time.RFC3339)))
	}

	closedUntil(month.End().AddDate(0, 0, -1))
	invoiced.Expect(t, invoiced.Close(env, month).Fails(t), "provisional", "closed the days only until")

	// The first hour was someone's who had the name, and was deleted before there were accounts.
	closedUntil(month.End())
	invoiced.Expect(t, invoiced.Close(env, month).Run(t).Stderr, "tenant-t0 has no customer")
	var got []string
	for _, inv := range invoiced.List(t, env, month) {
		got = append(got, inv.Customer.Name+" "+inv.Total)
	}
	expectEqual(t, "the invoices", []string{" 1.00", "Newcomer 4.00"}, got)
	expectEqual(t, "the newcomer's", "4.00", invoiced.Read(t, env, "tenant-t0", month, invoiced.As("tenant-t0", "view")...).Total)
}
