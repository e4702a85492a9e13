package console_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// monthAfter returns the month that lies some months after that of a time.
func monthAfter(t *testing.T, at time.Time, months int) invoice.Month {
	t.Helper()
	at = at.UTC()
	month, err := invoice.ParseMonth(at.AddDate(0, months, 1-at.Day()).Format("2006-01"))
	must(t, err)
	return month
}

// demonstratedMonth returns the whole month of past usage, which is the one before the demonstration's first tenant.
func demonstratedMonth(t *testing.T) invoice.Month {
	t.Helper()
	acme, err := application(t, "Tenant", "tenant-root", "acme")
	must(t, err)
	return monthAfter(t, acme.GetCreationTimestamp().Time, -1)
}

func TestUsage(t *testing.T) {
	t.Parallel()
	c := administrator(t)
	own := await(t, c, "/t/tenant-acme/usage?period=90d", "by-application", "orders PostgreSQL").
		Want(http.StatusOK, "Cost by day EUR", "Storage GB-hours", "is provisional", "metering had not begun", "made up for a demonstration")
	if len(own.All("class", "provisional")) == 0 || len(own.All("class", "gap-mark")) == 0 || strings.Contains(own.Body, "staging") {
		t.Error("the chart lacks its marks, or shows a sub-tenant unasked")
	}
	c.Get("/t/tenant-acme/usage?subtenants=1&measure=vCPUHours").Want(http.StatusOK, "staging PostgreSQL in tenant-acme-dev", "CPU by day")
	c.Get("/t/tenant-globex/usage?period=90d&measure=LoadBalancerHours").Want(http.StatusOK, "Load balancers by day", "Load balancers balancer-hours")

	// The total on the page is the sum of the download, once both are read within one cent's time.
	testenv.Eventually(t, func() error {
		rows, err := csv.NewReader(strings.NewReader(c.Get("/t/tenant-acme/usage.csv?period=7d").Want(http.StatusOK).Body)).ReadAll()
		must(t, err)
		sum, column := decimal.Zero, slices.Index(rows[0], "cost")
		for _, row := range rows[1:] {
			sum = sum.Add(decimal.RequireFromString(row[column]))
		}
		if got := c.Get("/t/tenant-acme/usage?period=7d").Text("by-application"); sum.IsZero() || !strings.Contains(got, "Total "+sum.StringFixed(2)+" ") {
			return fmt.Errorf("the download adds up to %s, and the page says: %s", sum, got)
		}
		return nil
	})
}

func TestThePeriodIsKeptInChromium(t *testing.T) {
	t.Parallel()
	month := demonstratedMonth(t)
	label := month.Start().Format("January 2006")
	tab := consoletest.Chromium(t)
	address, _ := startShared(t)
	tab.SignIn(address+"/t/tenant-acme/usage?period=7d&measure=vCPUHours", member(t, "view", "tenant-acme", "tenant-globex"))
	tab.Sees("#shown", "Last 7 days")
	tab.Sees("#chart h2", "CPU by day")
	tab.Sees("#left-out", "sub-tenants are left out")

	t.Log("while the store is slow, no figure stands under the new period, and the download is of that")
	tab.Eval(`{
		const real = fetch, held = new Promise((resolve) => { window.answer = resolve; });
		window.fetch = (...request) => held.then(() => real(...request));
		const period = document.querySelector("#period");
		period.value = "`+month.String()+`";
		period.dispatchEvent(new Event("change", { bubbles: true }));
	}`, nil)
	tab.Until(`!document.querySelector("#figures").checkVisibility()`)
	tab.Sees("#loading", "Adding up")
	tab.Until(`new Promise((done) => {
		addEventListener("submit", (event) => {
			event.preventDefault();
			done(event.submitter.formAction.endsWith("/usage.csv") && new FormData(event.target).get("period") === %s);
		}, { once: true });
		document.querySelector("#csv").click();
	})`, month.String())
	tab.Eval(`answer()`, nil)
	tab.Sees("#shown", label)

	tab.Click(".switcher summary")
	tab.Type("#tenants input", "globex\r")
	tab.Sees("#by-application", "ledger PostgreSQL")
	tab.Sees("#shown", label)
	tab.Inspect()
	tab.Click(`#by-application a[href$="/ledger"]`)
	tab.Sees("#summary h1", "ledger")
}

func TestAPeriodIsNeverReplaced(t *testing.T) {
	t.Parallel()
	c, old := administrator(t), invoiced.MonthsAgo(20)
	if got := c.Get("/t/tenant-acme/usage?period=" + old.String()).Text("shown"); got != old.Start().Format("January 2006") {
		t.Errorf("%s is shown as %q", old, got)
	}
	coming := monthAfter(t, time.Now().Add(time.Hour), 1) // it does not begin while the test runs
	for _, period := range []string{"1y", "2026-13", coming.String()} {
		c.Get("/t/tenant-acme/usage?period="+period).Want(http.StatusNotFound, "no such period")
		c.Get("/t/tenant-acme/usage.csv?period=" + period).Want(http.StatusNotFound)
	}
	if text := c.Get("/t/tenant-acme/usage?period=1990-01").Want(http.StatusUnprocessableEntity, "not kept for that long").Text(""); strings.Contains(text, "query.") {
		t.Errorf("the page speaks of a query: %s", text)
	}
}

func TestARoleThatReadsOnlyUsage(t *testing.T) {
	t.Parallel()
	address, _ := startShared(t)
	c := proxied(t, address, member(t, "usage-reader", "tenant-acme"))
	page := c.Get("/").Want(http.StatusOK, "orders PostgreSQL")
	if page.Path != "/t/tenant-acme/usage" || strings.Contains(page.Body, "/t/tenant-acme/apps") || strings.Contains(page.Text("by-application"), "deleted") {
		t.Errorf("it lands on %s: %s", page.Path, page.Body)
	}
	for _, closed := range []string{"catalog", "apps", "tenant"} {
		c.Get("/t/tenant-acme/"+closed).Want(http.StatusForbidden, "You cannot see")
	}
	c.Get("/t/tenant-acme/usage?subtenants=1").Want(http.StatusForbidden, "Leave them out")
}

// This test changes the prices, so it runs alone, and before a month is closed.
func TestWhatHasNoPriceSaysSo(t *testing.T) {
	c := administrator(t)
	setPrices := func(spec string) {
		env.Apply(t, "", "{apiVersion: chandler.io/v1alpha1, kind: PriceList, metadata: {name: default}, spec: "+spec+"}")
	}
	defer setPrices(env.Kubectl(t, "get", "pricelist/default", "-o", "jsonpath={.spec}"))

	env.Kubectl(t, "delete", "pricelist/default")
	await(t, c, "/t/tenant-acme/usage", "unpriced", "has set no prices")
	await(t, c, "/t/tenant-acme/catalog", "prices", "has set no prices")
	setPrices(`{currency: EUR, prices: [{resourceType: vCPUHours, kind: redis, price: "1"}]}`)
	await(t, c, "/t/tenant-globex/usage", "unpriced", "no price yet: CPU").Want(http.StatusOK, "ledger PostgreSQL no price", "Total no price")
	await(t, c, "/t/tenant-acme/usage", "by-application", "Total at least ")
	await(t, c, "/t/tenant-acme/catalog", "offer-postgreses", "No price yet")
}

// This test stops the store and the server, so it runs alone.
func TestPagesComeBackAfterAnOutage(t *testing.T) {
	address, _ := startShared(t)
	token := member(t, "view", "tenant-acme")
	tenant, tab := proxied(t, address, token), consoletest.Chromium(t)
	tab.SignIn(address, token)
	inTenantsWords := func(page *consoletest.Page) {
		t.Helper()
		for _, word := range []string{"127.0.0.1", "localhost", "query.", "cozystack.io", "the server"} {
			if strings.Contains(page.Text("main"), word) {
				t.Errorf("%s says %q: %s", page.Path, word, page.Text("main"))
			}
		}
	}

	env.Stop(t, layout.VictoriaMetrics)
	inTenantsWords(tenant.Get("/t/tenant-acme/usage").Want(http.StatusServiceUnavailable, "Usage cannot be shown"))
	inTenantsWords(tenant.Get("/t/tenant-acme/usage.csv").Want(http.StatusServiceUnavailable))
	inTenantsWords(tenant.Get(orders).Want(http.StatusOK, "This cannot be read right now"))
	administrator(t).Get("/t/tenant-acme/usage").Want(http.StatusServiceUnavailable, "no usage report can be given")
	env.Stop(t, layout.Server)
	inTenantsWords(tenant.Get("/t/tenant-acme/apps").Want(http.StatusOK, "cannot be listed right now"))
	inTenantsWords(tenant.Get("/t/tenant-acme/catalog").Want(http.StatusOK, "PostgreSQL", "Prices cannot be shown right now"))
	inTenantsWords(tenant.Get(orders).Want(http.StatusServiceUnavailable))

	tab.Go("/t/tenant-acme/usage?period=7d")
	tab.Sees("#failure", "The fault is not yours")
	tab.Inspect()
	env.Start(t, layout.VictoriaMetrics)
	env.Start(t, layout.Server)
	tab.Sees("#by-application", "orders")
	tab.Sees("#shown", "Last 7 days")

	// Applications come back apart from usage, and then their discovery. The tests that follow need both.
	await(t, tenant, orders, "workloads", "postgres-orders")
	testenv.Eventually(t, func() error {
		return testenv.Lacking(env.KubectlCmd("api-resources", "--api-group=apps.cozystack.io").Run(t).Stdout, "postgreses")
	})
}
