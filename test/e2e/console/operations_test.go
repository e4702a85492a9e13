package console_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// ask goes through the confirmation of an operation.
func ask(tab *consoletest.Tab, operation, effect string) {
	tab.Sees("#state", "Ready") // the menu is drawn anew when the state changes
	tab.Click("#operations summary")
	tab.Click("#operations #" + operation)
	tab.Sees("#effect", effect)
	tab.Click("#proceed")
	tab.Until(`document.querySelector("#summary")`)
}

func podUID(t *testing.T, namespace, name string) string {
	t.Helper()
	var pod corev1.Pod
	must(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &pod))
	return string(pod.UID)
}

// warn records that a probe of an application's pod failed at some time.
func warn(t *testing.T, app apps.App, name string, at time.Time) {
	t.Helper()
	must(t, env.Client.Create(t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: app.Namespace, Name: name},
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: app.Namespace, Name: app.Release() + "-primary-0"},
		Type:           corev1.EventTypeWarning, Reason: "Unhealthy", Message: "a " + name + " probe has failed", LastTimestamp: metav1.NewTime(at),
	}))
}

func TestOperationsInChromium(t *testing.T) {
	t.Parallel()
	admin := tenant.New(t, env, "worker")
	app := admin.Order(t, "Postgres", "db", "{replicas: 1}")
	tab := consoletest.Chromium(t)
	address, _ := startShared(t)
	token := member(t, "admin", admin.Namespace)
	tab.SignIn(address+"/t/tenant-worker/apps/postgreses/db", token)
	tab.Sees("#commands", "chandler port-forward postgres/db 15432:5432 -n tenant-worker")
	tab.Sees("#cost", "EUR so far")
	tab.Sees("#cost", "a whole month costs 15.02 EUR")
	ready, err := app.Get(t)
	must(t, err)
	warn(t, app, "early", ready.CreationTimestamp.Time)
	warn(t, app, "late", time.Now().Add(time.Minute))
	tab.Sees("#events .troubled", "a late probe has failed")
	tab.Until(`document.querySelector("#settled")?.textContent.includes("early probe") && !document.querySelector("#events").innerText.includes("early probe")`)
	tab.Inspect()

	pod := podUID(t, admin.Namespace, "postgres-db-primary-0")
	ask(tab, "restart", "one after another")
	app.WaitReady(t)
	if podUID(t, admin.Namespace, "postgres-db-primary-0") == pod {
		t.Error("the restart has left the pod")
	}
	password := passwordOf(t, admin.Namespace, "db")
	c := proxied(t, address, token)
	again := c.Get("/t/tenant-worker/apps/postgreses/db/rotate")
	ask(tab, "rotate", "old passwords stop working")
	again.Submit().Want(http.StatusConflict, "This request has done nothing")
	app.WaitReady(t)
	if passwordOf(t, admin.Namespace, "db") == password {
		t.Error("the rotation has left the password")
	}

	ask(tab, "pause", "only they are billed")
	tab.Run(chromedp.Reload())
	tab.Sees("#state", "Paused")
	tab.Sees("#cost", "a whole month costs 0.78 EUR")
	tab.Until(`!document.querySelector("#restart, #rotate, #pause, #commands")`)
	tab.Click("#operations summary")
	tab.Inspect()
	tab.Go("/t/tenant-worker/apps/postgreses/db/restart")
	tab.Sees("#refusal", "paused")
	tab.Go("/t/tenant-worker/apps/postgreses/db/logs")
	tab.Sees("#log-problem", "It is paused; resume it first.")
	tab.Click(`#verdict a[href$="/resume"]`)
	tab.Sees("#effect", "It then costs 15.02 EUR a month")
	tab.Inspect()
	tab.Click("#proceed")
	tab.Sees("#state", "Ready")

	ask(tab, "protect", "Nobody can delete it")
	tab.Sees("#protected", "Protected")
	tab.Click("#delete")
	tab.Sees("#refusal", "It is protected")
	tab.Until(`!document.querySelector("#destroy")`)
	tab.Inspect()
	tab.Click(".actions a")
	ask(tab, "unprotect", "can then be deleted")
	tab.Until(`!document.querySelector("#protected")`)

	t.Log("a row that comes in above leaves the focus where it was")
	tab.Go("/t/tenant-worker/apps")
	tab.Eval(`document.querySelector('a[href$="/db"]').focus()`, nil)
	admin.Create(t, "Info", "aaa", "{}")
	tab.Until(`document.querySelector('a[href$="/aaa"]') && document.activeElement.innerText === "db"`)
	tab.Inspect()
}

func TestAConfirmationIsForOneApplication(t *testing.T) {
	t.Parallel()
	c, namespace := administrator(t), env.Namespace(t)
	define(t, "Twin", "twin", "", "openAPISchema: '{}'", "")
	app, path := apps.Order(t, env, "Twin", namespace, "one", "{}"), "/t/"+namespace+"/apps/twins/one"
	protect, remove := await(t, c, path+"/protect", "effect", "Nobody"), c.Get(path+"/delete")
	app.Delete(t)
	remove.Submit("name", "one").Want(http.StatusOK, "What runs in") // as the second half of a double click
	apps.Order(t, env, "Twin", namespace, "one", "{}")
	for _, page := range []*consoletest.Page{protect.Submit(), remove.Submit("name", "one")} {
		page.Want(http.StatusConflict, "Something else has taken this name")
	}
	if got, err := app.Get(t); err != nil || got.Protected != nil || got.DeletionTimestamp != nil {
		t.Errorf("the new application is %+v (%v)", got, err)
	}
	c.Get(path+"/rotate").Want(http.StatusOK, "This cannot be done now", "cannot rotate passwords")
	if page := c.Get(path); len(page.All("id", "rotate")) > 0 || len(page.All("id", "pause")) == 0 || len(page.All("href", path+"/backups")) > 0 {
		t.Errorf("it does not offer what its definition has: %s", page.Text("summary"))
	}
	c.Get(path + "/levitate").Want(http.StatusNotFound)
}

func TestASuspendedTenantIsOfferedNoChange(t *testing.T) {
	t.Parallel()
	admin := tenant.New(t, env, "debtor")
	admin.Order(t, "Info", "info", "{}")
	address, _ := startShared(t)
	c, path := proxied(t, address, member(t, "admin", admin.Namespace)), "/t/tenant-debtor/apps/infos/info"
	protect := await(t, c, path+"/protect", "effect", "Nobody")
	apps.App{Env: env, Kind: "Tenant", Namespace: "tenant-root", Name: "debtor"}.Edit(t, "{suspended: true}")

	page := await(t, c, path, "suspended", "tenant-debtor is suspended")
	if slices.ContainsFunc([]string{"edit", "delete", "operations"}, func(id string) bool { return len(page.All("id", id)) > 0 }) {
		t.Errorf("it offers: %s", page.Text("summary"))
	}
	c.Get("/t/tenant-debtor/catalog").Want(http.StatusOK, "Nothing can be ordered", "EUR a month")
	protect.Submit().Want(http.StatusForbidden, "is suspended")
	testenv.Eventually(t, func() error {
		if provider := administrator(t).Get(path); provider.Text("suspended") == "" || len(provider.All("id", "edit")) == 0 {
			return fmt.Errorf("the provider sees: %s", provider.Text(""))
		}
		return nil
	})
}
