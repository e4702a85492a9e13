package console_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp/kb"

	"github.com/chandler-io/chandler/test/internal/consoletest"
)

func control(name string) string { return fmt.Sprintf("[name=%q]", name) }

func usable(t *testing.T, tab *consoletest.Tab) {
	t.Helper()
	tab.Inspect()
}

func TestJourneysInChromium(t *testing.T) {
	t.Parallel()
	tab := consoletest.Chromium(t)
	address, _ := startShared(t)
	tab.Open(address)
	tab.Type("#token", member(t, "admin", "tenant-acme", "tenant-acme-dev")+kb.Enter)
	order(t, tab)
	readPassword(t, tab)
	edit(t, tab)

	await(t, administrator(t), "/t/tenant-acme/usage", "by-application", "shop PostgreSQL") // this page does not refresh itself
	tab.Click(`nav a[href$="/usage"]`)
	tab.Sees("#by-application", "shop PostgreSQL")
	tab.Click(`label:has(#measure-vCPUHours)`)
	tab.Sees("#chart h2", "CPU by day")
	usable(t, tab)

	tab.Click(`nav a[href$="/apps"]`)
	tab.Click(`#applications a[href$="/postgreses/shop"]`) // the page that is being left has such a link too
	tab.Click("#delete")
	tab.Type("#name", "sho")
	tab.Until(`document.querySelector("#destroy").disabled`)
	usable(t, tab)
	tab.Type("#name", "shop"+kb.Enter)
	tab.Until(`location.pathname.endsWith("/apps") && !document.querySelector("#applications").innerText.includes("shop")`)
	if _, err := application(t, "Postgres", "tenant-acme", "shop"); err == nil {
		t.Error("the application is still there")
	}
	usable(t, tab)

	tab.Click(".switcher summary")
	tab.Type("#tenants input", "dev"+kb.Enter)
	tab.Sees("#applications", "staging")
	tab.Click(".account summary")
	tab.Click(".account button")
	tab.Type("#token", member(t, "view", "tenant-acme")+kb.Enter)
	view(tab)
}

func readPassword(t *testing.T, tab *consoletest.Tab) {
	password := passwordOf(t, "tenant-acme", "shop")
	tab.Sees("#reveal", "Reveal")
	tab.Until(`!document.documentElement.outerHTML.includes(%s)`, password)
	// A double click, and the wait for both its answers.
	tab.Eval(`new Promise((done) => {
		const button = document.querySelector("#reveal");
		let answers = 0;
		new MutationObserver((changes) => {
			answers += changes.filter((change) => change.addedNodes[0]?.id === "credentials").length;
			if (answers >= 2) done(true);
		}).observe(document.body, { childList: true, subtree: true });
		button.click();
		button.click();
	})`, new(bool))
	tab.Sees("#credentials", password)
	usable(t, tab)
	// The button answers for two seconds only, so the page itself takes note.
	tab.Eval(`{
		const button = document.querySelector('[aria-label="Copy password"]');
		new MutationObserver(() => { window.copied ||= button.innerText.includes("Copied"); }).observe(button, { childList: true });
	}`, nil)
	tab.Click(`[aria-label="Copy password"]`)
	tab.Until(`window.copied`)
	tab.Run(browser.SetPermission(&browser.PermissionDescriptor{Name: "clipboard-read"}, browser.PermissionSettingGranted))
	tab.Until(`await navigator.clipboard.readText() === %s`, password)
	tab.Click("#conceal")
	tab.Until(`!document.documentElement.outerHTML.includes(%s) && window.sameLoad`, password)
}

func view(tab *consoletest.Tab) {
	const nothingOffered = `!document.querySelector('a[href*="/order/"], a[href$="/edit"], a[href$="/delete"], #operations, .tabs a[href$="/logs"], #commands, main form[method=post], main .primary')`
	tab.Sees("main", "not order them")
	tab.Until(nothingOffered)
	tab.Click(`nav a[href$="/apps"]`)
	tab.Sees("#applications", "orders")
	tab.Until(nothingOffered)
	tab.Click(`a[href$="/postgreses/orders"]`)
	tab.Sees("#credentials", "takes the use or admin role")
	tab.Sees("#workloads", "postgres-orders")
	tab.Until(nothingOffered)
	tab.Click(`.tabs a[href$="/backups"]`)
	tab.Sees("#schedules", "only when someone asks")
	tab.Until(nothingOffered + ` && !document.querySelector("#set-schedule")`)
	for _, page := range []string{"edit", "delete", "logs", "restart", "rotate", "pause", "protect", "schedule"} {
		tab.Go(orders + "/" + page)
		tab.Sees("#failure", "You cannot")
	}
	tab.Go("/t/tenant-acme/order/postgreses")
	tab.Sees("#failure", "You cannot")
	tab.Go("/platform")
	tab.Sees("#failure", "for the provider")
	tab.Until(`!document.querySelector('nav a[href="/platform"]')`)
}

func TestTextAndIconsNeverRunInChromium(t *testing.T) {
	t.Parallel()
	tab := consoletest.Chromium(t)
	const markup = consoletest.Markup
	icon := base64.StdEncoding.EncodeToString([]byte(`<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(1)"><script>alert(1)</script></svg>`))
	define(t, "Prank", "prank", `{{ fail .Values.text }}`,
		fmt.Sprintf(`versions: [{name: v1alpha1, served: true, storage: true, deprecated: true, deprecationWarning: %[1]q, schema: {type: object, properties: {
			text: {type: string, description: %[1]q, default: %[1]q}, choice: {type: string, enum: [%[1]q]}, %[1]q: {type: string}}}}]`, markup),
		fmt.Sprintf(`dashboard: {singular: %[1]q, description: %[1]q, category: %[1]q, tags: [%[1]q], icon: %[2]s}`, markup, icon))
	namespace := env.Namespace(t)
	create(t, "Prank", namespace, "", "{}")
	c, base := administrator(t), "/t/"+namespace
	await(t, c, base+"/apps/pranks/one", "verdict", markup).Want(http.StatusOK, "It cannot come up", "TemplateFailed")

	tab.Open(env.ConsoleURL(t))
	for _, path := range []string{"/catalog", "/apps", "/order/pranks", "/apps/pranks/one", "/apps/pranks/one/edit", "/apps/pranks/one/delete",
		"/apps/pranks/one/protect", "/apps/pranks/one/logs"} {
		tab.Open(c.Origin + base + path)
		tab.Sees("main", markup)
		tab.Until(`!document.querySelector(".planted, script:not([src])") && document.querySelector('img[src*="/pranks"]').naturalWidth === 9`)
	}
	tab.Go("/platform")
	tab.Until(`document.querySelector("#broken").textContent.includes(%s) && !document.querySelector(".planted")`, markup)
	header := c.Get("/icons/pranks").Header
	if header.Get("Content-Disposition") != "attachment" || !strings.HasSuffix(header.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("an icon opened by itself has the headers %v", header)
	}
}
