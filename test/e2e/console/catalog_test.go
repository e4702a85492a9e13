package console_test

import (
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
	tab.Sees("#offer-kafkas", "Strimzi")
	tab.Until(`!document.querySelector("#offer-tenants, #offer-bootboxes")`)
	tab.Inspect()

	tab.SignIn(address, member(t, "price-reader", "tenant-acme"))
	tab.Sees("#offer-postgreses", "from 30.04 EUR a month")
	tab.Until(`!document.querySelector(".offer a")`)
}
