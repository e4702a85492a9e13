package console_test

import (
	"context"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/chandler-io/chandler/test/internal/consoletest"
)

func formInChromium(c crateCase) {
	c.orderWithQuota()
	tab := consoletest.Chromium(c.T)
	tab.Open(env.ConsoleURL(c.T))
	tab.Open(c.Origin + "/t/" + c.namespace + "/order/crates")
	searchAndRead(tab)
	priceWhileTyping(tab)

	tab.Type(control("/metadata/name"), "one")
	tab.Type(control("/spec/password"), "hunter2")
	addWhileOffline(tab)
	tab.Eval(`Object.assign(document.querySelector('[name="type:/spec/extra"]'), {value: "Map"}).dispatchEvent(new Event("change", {bubbles: true}))`, nil)
	tab.Until(`document.activeElement.name === "key:/spec/extra/"`)
	tab.Run(chromedp.KeyEvent("key"))
	usable(c.T, tab)
	backAndForward(tab)

	tab.Eval(`document.querySelector("#save").click(); document.querySelector("#save").click()`, nil)
	tab.Until(`location.pathname === %s`, c.path())
	c.want("password", "hunter2")
	c.want("users", "[map[name:ann role:reader]]")
	backWithoutScript(tab, c.Origin+c.path()+"/edit")
}

func backWithoutScript(tab *consoletest.Tab, address string) {
	tab.Run(emulation.SetScriptExecutionDisabled(true))
	tab.Open(address)
	tab.Type(control("/spec/disk"), "30 GB"+kb.Enter)
	tab.Sees("#changes ins", "30G")
	tab.Eval(`history.back()`, nil)
	tab.Until(`document.querySelector(%s)?.value === "30 GB"`, control("/spec/disk"))
}

func searchAndRead(tab *consoletest.Tab) {
	const shown = `[...document.querySelectorAll(".field")].filter((e) => e.checkVisibility()).map((e) => e.dataset.path).join() === %s`
	tab.Type("#search-settings", "tier")
	tab.Until(shown, "spec.tier")
	tab.Type("#search-settings", "copies")
	tab.Until(shown, "spec.replicas")
	tab.Sees(`[data-path="spec.replicas"] .hint`, "How many <copies> run. See kubectl scale.")
	tab.Run(chromedp.KeyEvent(kb.Escape))
	tab.Sees("#featured", "Password")
}

func priceWhileTyping(tab *consoletest.Tab) {
	tab.Sees("#price", "15.33 EUR a month")
	tab.Type(control("/spec/replicas"), "three")
	tab.Sees("#price", "Price not known")
	tab.Type(control("/spec/replicas"), "3")
	tab.Sees("#price", "45.99 EUR a month")
	tab.Sees("#price", "It does not fit the quota. CPU: needs 3, 2 left of 2.")
	tab.Type(control("/spec/replicas"), "2")
	tab.Sees("#price", "It fits the quota.")
}

func offline(cut bool) chromedp.ActionFunc {
	return func(ctx context.Context) error {
		everywhere := []*network.Conditions{{DownloadThroughput: -1, UploadThroughput: -1}}
		_, err := network.EmulateNetworkConditionsByRule(cut, everywhere).Do(ctx)
		return err
	}
}

func addWhileOffline(tab *consoletest.Tab) {
	const add = `[name=add][value="/spec/users"]`
	tab.Run(offline(true))
	tab.Click(add)
	tab.Sees("#unsent", "The console did not answer")
	tab.Run(offline(false))
	tab.Click(add)
	tab.Until(`document.activeElement.name === "/spec/users/0/name"`)
	tab.Run(chromedp.KeyEvent("ann"))
}

func backAndForward(tab *consoletest.Tab) {
	tab.Click("#review")
	tab.Sees("#estimate", "30.66 EUR")
	tab.Eval(`history.back()`, nil)
	tab.Until(`document.querySelector(%s)?.value === "ann"`, control("/spec/users/0/name"))
	tab.Eval(`history.forward()`, nil)
	tab.Sees("#changes", "hunter2")
	tab.Until(`!JSON.stringify([history.state, location.href, document.cookie, sessionStorage, localStorage]).includes("hunter2")`)
}
