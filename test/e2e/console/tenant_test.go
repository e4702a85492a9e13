package console_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func TestAResellersPagesInChromium(t *testing.T) {
	t.Parallel()
	invoiced.Tenant(t, env, "tenant-root", "agency", "{quota: {cpu: 16, memory: 32Gi}, subTenants: {max: 5}}").WaitReady(t)
	invoiced.Tenant(t, env, "tenant-agency", "bakery", "{quota: {cpu: 4, memory: 8Gi}}").WaitReady(t)
	apps.Order(t, env, "Postgres", "tenant-agency-bakery", "till", "{replicas: 1}")
	kept := apps.Order(t, env, "Postgres", "tenant-agency", "old", "{replicas: 1, keepVolume: true}").WaitReady(t)
	apps.Order(t, env, "Postgres", "tenant-agency", "crm", "{replicas: 1}")
	kept.Delete(t)

	ada := &mockoidc.MockUser{Subject: "ada", Email: "ada@example.test", EmailVerified: true, Groups: []string{"tenant-agency-admin"}}
	tab := consoletest.Chromium(t)
	address, _ := startShared(t)
	tab.SignIn(address+"/t/tenant-agency/tenant", issuer.idToken(t, ada, time.Hour))
	for _, text := range []string{"0.5 of 12", "Sub-tenants have 4", "512 MiB of 24 GiB", "20 GiB with no limit"} {
		tab.Sees("#quota", text)
	}
	tab.Sees("#sub-tenants", "CPU 0.5 of 4")
	tab.Sees("#add-tenant", "Add")
	tab.Sees("#groups", "tenant-agency-admin")
	tab.Sees("#invoices", "closed a month")
	tab.Sees("#leftovers", "data-postgres-old-primary-0")
	tab.Inspect()
	viewer := proxied(t, address, member(t, "view", "tenant-agency")).Get("/t/tenant-agency/tenant").Want(http.StatusOK, "data-postgres-old-primary-0", "bakery")
	if strings.Contains(viewer.Body, "/delete") || strings.Contains(viewer.Body, "/order/") {
		t.Errorf("a viewer is offered a change: %s", viewer.Body)
	}

	tab.Click(`#leftovers a[href$="/delete"]`)
	tab.Sees("#effect", "All the data on it is deleted")
	tab.Type("#name", "data-postgres-old-primary-0\r")
	tab.Sees("#leftovers", "No deleted application")
	awaitClaims(t, "tenant-agency", []string{"data-postgres-crm-primary-0"})

	tab.Click(`#sub-tenants a[href$="/tenants/bakery"]`)
	tab.Sees("#tenant", "tenant-agency-bakery-use")
	tab.Sees("#tenant", "0.5 of 4")
	tab.Inspect()
	tab.Click("#enter")
	tab.Sees("#applications", "till")
	tab.Click(`nav a[href$="/tenant"]`)
	tab.Sees("#invoices", "on the invoices of tenant-agency")

	tab.Open(env.ConsoleURL(t))
	tab.Go("/t/tenant-root/apps/tenants/agency/delete")
	tab.Sees("#goes", "tenant-agency, with its volumes and the data of its 1 application: PostgreSQL crm.")
	tab.Sees("#goes", "tenant-agency-bakery, with its volumes and the data of its 1 application: PostgreSQL till.")
	tab.Inspect()
	apps.Order(t, env, "Info", "tenant-agency-bakery", "late", "{}")
	tab.Type("#name", "agency\r")
	tab.Sees("#problem", "Nothing was deleted")
	tab.Sees("#goes", "Info late")
}

func TestATenantIsOrderedOnlyInATenant(t *testing.T) {
	t.Parallel()
	c := administrator(t)
	c.Get("/t/default/order/tenants").Want(http.StatusForbidden, "cannot be ordered here", "tenant-root")
	for namespace, want := range map[string]int{"default": 0, "tenant-root": 1} {
		if got := len(c.Get("/t/"+namespace+"/catalog").Want(http.StatusOK).All("id", "offer-tenants")); got != want {
			t.Errorf("the catalog of %s has %d offers of a tenant", namespace, got)
		}
	}
}

func TestAnInvoiceInChromium(t *testing.T) {
	t.Parallel()
	month := demonstratedMonth(t)
	apps.App{Env: env, Kind: "Tenant", Namespace: "tenant-root", Name: "globex"}.Edit(t, fmt.Sprintf("{billing: {name: %q}}", consoletest.Markup))
	invoiced.Close(env, month).OK(t)
	tab := consoletest.Chromium(t)
	address, _ := startShared(t)
	token := member(t, "invoice-reader", "tenant-globex")
	tab.SignIn(address, token)
	inv := invoiced.Read(t, env, "tenant-globex", month)
	tab.Sees("#invoices", inv.Total+" EUR")
	tab.Until(`!document.querySelector("#quota, #leftovers, #orphans") && document.querySelector("nav").innerText.trim() === "Tenant"`)
	tab.Click("#invoices a")
	tab.Sees(".invoice", consoletest.Markup)
	tab.Sees(".invoice .total", inv.Total)
	tab.Until(`!document.querySelector(".planted")`)
	tab.Inspect()

	t.Log("on paper there is the invoice alone, dark on white whatever the screen is")
	tab.Run(emulation.SetEmulatedMedia().WithMedia("print").WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}))
	tab.Until(`document.body.innerText.trim() === document.querySelector(".invoice").innerText.trim()`)
	tab.Until(`[...document.querySelectorAll(".invoice *")].every((e) => ["rgb(17, 17, 17)", "rgb(85, 85, 85)"].includes(getComputedStyle(e).color))`)
	tab.Run(chromedp.ActionFunc(func(ctx context.Context) error {
		printed, _, err := page.PrintToPDF().Do(ctx)
		if pages := bytes.Count(printed, []byte("/Type /Page\n")); err == nil && pages != 1 {
			return fmt.Errorf("it takes %d pages", pages)
		}
		return err
	}))

	c, path := proxied(t, address, token), "/invoices/"+inv.Number
	if got := c.Get("/t/tenant-globex" + path + "/csv").Want(http.StatusOK).Body; got != invoiced.Show(env, "tenant-globex", month, "-o", "csv").OK(t) {
		t.Errorf("the download differs from the command's output: %s", got)
	}
	other := "/invoices/" + month.String() + ".tenant-acme"
	c.Get("/t/tenant-acme" + other).Want(http.StatusForbidden)
	c.Get("/t/tenant-globex" + other).Want(http.StatusNotFound)
}
