package console_test

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	corev1 "k8s.io/api/core/v1"

	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func order(t *testing.T, tab *consoletest.Tab) {
	tab.Type(control("q"), "postgres")
	tab.Until(`[...document.querySelectorAll(".offer h3")].filter((e) => e.checkVisibility()).map((e) => e.innerText).join() === "PostgreSQL"`)
	usable(t, tab)
	tab.Click(`.offer:not([hidden])`)
	tab.Type(control("/metadata/name"), "shop")
	tab.Until(`document.querySelector(%s).placeholder === "2"`, control("/spec/replicas"))
	tab.Click(`[name=add][value="/spec/users"]`)
	tab.Until(`document.activeElement.name === "/spec/users/0/name"`)
	usable(t, tab)
	tab.Run(chromedp.KeyEvent("clerk" + kb.Enter))
	tab.Sees("#changes", "clerk")
	tab.Until(`!document.querySelector("#manifest").textContent.includes("replicas")`)
	tab.Sees("#estimate", "EUR a month")
	tab.Sees("#defaults", "spec.replicas")
	usable(t, tab)

	// Without nodes to run on, it cannot turn ready before the page is open.
	cordon(t, true)
	defer cordon(t, false)
	tab.Click("#save")
	tab.Sees("#state", "Failed")
	tab.Sees("#verdict", "Unschedulable")
	tab.Eval(`window.sameLoad = true`, nil)
	tab.Sees("#events", "FailedScheduling")
	cordon(t, false)
	tab.Sees("#state", "Ready")
	tab.Sees("#workloads", "1 of 1 ready")
	tab.Sees("#workloads", "500m CPU")
	tab.Sees("#endpoints", "postgres-shop-rw.tenant-acme.svc:5432")
	tab.Until(`window.sameLoad`)
}

func cordon(t *testing.T, closed bool) {
	var nodes corev1.NodeList
	must(t, env.Client.List(t.Context(), &nodes))
	for _, node := range nodes.Items {
		patch(t, &node, fmt.Sprintf(`{"spec":{"unschedulable":%t}}`, closed))
	}
}

func edit(t *testing.T, tab *consoletest.Tab) {
	tab.Click("#edit")
	tab.Type(control("/spec/size"), "1Gi"+kb.Enter)
	tab.Sees(`[data-path="spec.size"] .error`, "Storage cannot shrink.")
	tab.Click("#problems a")
	tab.Until(`document.activeElement.name === "/spec/size"`)
	tab.Type(control("/spec/size"), "20 GiB")
	tab.Type("#search-settings", "no such thing")
	tab.Sees("#search-result", "No settings match.")
	tab.Type("#search-settings", "pins")
	tab.Sees("#more", "App version")
	tab.Click("#review")
	tab.Sees("#changes del", "10Gi")
	tab.Sees("#changes ins", "20Gi")
	tab.Click("#save")
	tab.Sees("#workloads", "20Gi standard storage")
	// The volumes grow before Flux is done. Until then a deletion has a warning, and is asked again when that goes.
	apps.App{Env: env, Kind: "Postgres", Namespace: "tenant-acme", Name: "shop"}.WaitReady(t)
	wantSpec(t, "Postgres", "tenant-acme", "shop",
		`{replicas: 2, version: "17", size: 20Gi, storageClass: "", keepVolume: false, external: false, highAvailability: false,
  resources: {cpu: 500m, memory: 512Mi}, users: [{name: clerk}]}`)
}
