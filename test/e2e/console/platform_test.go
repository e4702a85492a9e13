package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestTheProvidersOverviewInChromium(t *testing.T) {
	t.Parallel()
	invoiced.Tenant(t, env, "tenant-root", "unlucky", "{}")
	charts := env.ChartRepository(t, "default")
	for version, template := range map[string]string{"1.0.0": "", "1.1.0": `{{ fail "this version is no good" }}`} {
		charts.Add(t, testenv.Chart{Name: "lemon", Version: version, Files: map[string]string{"templates/all.yaml": template}})
	}
	def := kinds.New(t, "Lemon", "{type: object}")
	def.Spec.Release.Chart.SourceRef.Name, def.Spec.Release.Chart.Version = charts.Name, "1.0.0"
	kinds.Define(t, env, def)
	env.Kubectl(t, "patch", "applicationdefinition/lemon", "--type=merge", "-p", `{"spec":{"rollout":{"maxUnavailable":1,"maxFailed":1}}}`)
	for _, name := range []string{"a", "b"} {
		apps.Order(t, env, "Lemon", "tenant-unlucky", name, "{}").WaitReady(t)
	}

	tab := consoletest.Chromium(t)
	tab.Open(env.ConsoleURL(t))
	tab.Click(`nav a[href="/platform"]`)
	tab.Until(`document.querySelector("#rolled-out").textContent.includes("of lemon: 2 of 2 updated")`)
	kinds.Edit(t, env, def, func() { def.Spec.Release.Chart.Version = "1.1.0" })
	tab.Sees("#rollouts", "of lemon is halted (0 of 2 updated, 1 failed)")
	tab.Type("[data-filter]", "unlucky")
	tab.Sees("#broken", "this version is no good")
	tab.Until(`[...document.querySelectorAll("#all-tenants tbody tr:not([hidden])")].map((row) => row.innerText).join() === "tenant-unlucky\t2\t1"`)
	tab.Type("[data-filter]", " ")
	tab.Inspect()
	tab.Eval(`document.querySelector("#rollouts .broke a[href*=lemons]").click()`, nil) // other tests' applications move it about
	tab.Sees("#verdict", "this version is no good")
	tab.Inspect()

	t.Log("a role in every namespace shows what is broken, and no definitions")
	home := env.Namespace(t)
	env.Kubectl(t, "create", "clusterrolebinding", home, "--clusterrole=chandler-view", fmt.Sprintf("--serviceaccount=%s:support", home))
	address, _ := startShared(t)
	page := await(t, proxied(t, address, env.Token(t, home, "support")), "/platform", "broken", "this version is no good")
	page.Want(http.StatusOK, "Seeing rollouts takes the right", "support in "+home)
	if len(page.All("id", "rolled-out")) > 0 {
		t.Error("it shows rollouts")
	}
}
