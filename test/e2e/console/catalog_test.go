package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/consoletest"
)

func TestTheCatalogsPricesInChromium(t *testing.T) {
	t.Parallel()
	tab := consoletest.Chromium(t)
	address, _ := startShared(t)
	tab.SignIn(address, member(t, "admin", "tenant-acme"))
	// Two servers for 730 hours: 1 CPU at 0.035, 1 GiB at 0.004, and 21.47 GB at 0.0001.
	tab.Sees("#offer-postgreses", "from 30.04 EUR a month")
	tab.Sees("#offer-kafkas", "Preview")
	tab.Sees("#offer-kafkas", "Not available")
	tab.Sees("#offer-kafkas", "needs the Strimzi operator")
	tab.Until(`/DATABASES.*NETWORKING.*STORAGE.*VIRTUAL MACHINES/s.test(document.querySelector("#offers").innerText)`)
	tab.Until(`!document.querySelector("#offer-tenants, #offer-bootboxes")`)
	tab.Inspect()

	tab.SignIn(address, member(t, "price-reader", "tenant-acme"))
	tab.Sees("#offer-postgreses", "from 30.04 EUR a month")
	tab.Until(`!document.querySelector(".offer a")`)
}

func TestCatalogSearch(t *testing.T) {
	t.Parallel()
	c := administrator(t)
	if got := c.Get("/t/tenant-root/catalog?q=CACHE+databases").Text("offers"); !strings.Contains(got, "Redis") || strings.Contains(got, "PostgreSQL") {
		t.Errorf("found: %s", got)
	}
	c.Get("/t/tenant-root/catalog?q=nothing-like-it").Want(http.StatusOK, "No service matches")
}

func TestTheCatalogShowsWhatIsOffered(t *testing.T) {
	t.Parallel()
	define(t, "Rarity", "rarity", "", "openAPISchema: '{}'", "preview: true, offeredTo: {matchLabels: {tenant.cozystack.io/tenant-acme: ''}}")
	c := administrator(t)
	await(t, c, "/t/tenant-acme/catalog?q=rarity", "offers", "Preview")
	await(t, c, "/t/tenant-acme/order/raritys", "preview", "never been run")
	c.Get("/t/tenant-globex/catalog?q=rarity").Want(http.StatusOK, "No service matches")
}
