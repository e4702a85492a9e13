package backup

import (
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/need"
)

// paste runs the two commands of the application's page as its admin, on a free port. It returns the client, which takes input.
func paste(t *testing.T, admin tenant.Admin, tab *consoletest.Tab) func(input string) string {
	t.Helper()
	tunnel, client := tab.Text("#commands div:first-child [data-value]"), tab.Text("#commands div:last-child [data-value]")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	port := strings.NewReplacer(regexp.MustCompile(` (\d+):`).FindStringSubmatch(tunnel)[1], fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	kubeconfig := "KUBECONFIG=" + admin.Env.KubeconfigFor(t, "someone", admin.Namespace+"-admin")
	admin.Env.Command("sh", "-c", "exec "+port.Replace(tunnel)).Env(kubeconfig).Start(t).Forwarded(t)
	return func(input string) string {
		result := admin.Env.Command("sh", "-ec", port.Replace(client)).Env(kubeconfig).Stdin(input).Run(t)
		return result.Stdout + result.Stderr
	}
}

func theConsoleServesARealDatabase(t *testing.T, admin tenant.Admin) {
	need.Program(t, "psql")
	need.Program(t, "redis-cli")
	tab := consoletest.Chromium(t)
	cache := admin.Create(t, "Redis", "cache", "{replicas: 1}")
	admin.Order(t, "Postgres", "db", "{replicas: 1}")
	address, _ := consoletest.StartShared(t, admin.Env)
	pages := "/t/" + admin.Namespace
	tab.SignIn(address+pages+"/apps/postgreses/db", consoletest.Member(t, admin.Env, "admin", admin.Namespace))
	psql := paste(t, admin, tab)
	wantText(t, psql("CREATE TABLE notes AS SELECT 'before the backup' AS note"), "SELECT 1")
	tab.Inspect()

	followLog(t, tab, psql)
	backUpAndRestore(t, tab, psql)
	wantText(t, paste(t, admin, tab)("TABLE notes"), "before the backup", "(1 row)")
	wantText(t, psql("TABLE notes"), "(2 rows)")

	shortenRetention(t, admin, tab)

	t.Log("its backup and its schedule outlive it")
	tab.Go(pages + "/apps/postgreses/db/delete")
	tab.Sees("#stays", "Its 1 backup")
	tab.Sees("#stays", "Its schedule")
	tab.Inspect()
	tab.Type("#name", "db\r")
	tab.Sees("#applications", "copy")
	tab.Click(`nav a[href$="/tenant"]`)
	tab.Sees("#orphans", "Restore")
	tab.Sees("#restores", "To copy")
	tab.Inspect()
	tab.Click(`#orphans a[href$="/delete"]`)
	tab.Sees("#warnings", "the only good backup of db")
	tab.Type("#name", "db\r")
	tab.Sees("#orphans", "There are none")
	awaitFiles(t, admin)
	tab.Click("#idle a")
	tab.Click("#proceed")
	tab.Until(`document.querySelector("#orphans") && !document.querySelector("#idle")`)

	cache.WaitReady(t)
	tab.Go(pages + "/apps/redises/cache")
	wantText(t, paste(t, admin, tab)("PING"), "PONG")
}

// shortenRetention has the schedule of db keep one of two backups.
func shortenRetention(t *testing.T, admin tenant.Admin, tab *consoletest.Tab) {
	notebook.Backup(t, admin, "postgres/db")
	admin.Kubectl("label", "applicationbackups", "--all", chandlerv1.BackupPlanLabel+"=postgres-db").OK(t)
	tab.Go("/t/" + admin.Namespace + "/apps/postgreses/db/backups")
	tab.Click(`#schedules a[href*="plan="]`)
	tab.Type("#last", "1")
	// This time does not come while the test runs.
	tab.Until(`(document.querySelector("[name=state]").value = "on") && (document.querySelector("#time").value = %s)`, time.Now().UTC().Add(-time.Hour).Format("15:04"))
	tab.Click("#save")
	tab.Sees("#problem", "deletes 1 backup at once")
	tab.Click("#save")
	tab.Sees("#schedules", "Keeps the last 1 backup")
	tab.Until(`document.querySelectorAll("#backups li").length === 1`)
}

func followLog(t *testing.T, tab *consoletest.Tab, psql func(string) string) {
	logs := func(text string) { psql("DO $x$ BEGIN RAISE LOG '%', $y$" + text + "$y$; END $x$") }
	const once = `[...document.querySelectorAll("#log li")].filter((line) => line.textContent.includes("LOG:  " + %s)).length === 1`
	logs("before the page")
	tab.Click(`.tabs a[href$="/logs"]`)
	tab.Sees("#following", "Following")
	logs("\x1b[31m" + consoletest.Markup)
	tab.Until(once+` && !document.querySelector(".planted")`, consoletest.Markup)
	tab.Inspect()

	t.Log("after a break it goes on, and repeats nothing")
	tab.Eval(`stream.close()`, nil)
	logs("during the break")
	tab.Eval(`follow()`, nil)
	tab.Until(once, "during the break")
	tab.Until(once+` && !document.querySelector("#log .gap")`, "before the page")
	tab.Click("#previous")
	tab.Sees("#log-problem", "none of its containers has been restarted")
}

func backUpAndRestore(t *testing.T, tab *consoletest.Tab, psql func(string) string) {
	tab.Click(`.tabs a[href$="/backups"]`)
	tab.Click("#back-up")
	tab.Sees("#backups", "Completed")
	wantText(t, psql("INSERT INTO notes VALUES ('after it')"), "INSERT 0 1")
	tab.Click("#set-schedule")
	// A schedule that is off adds no backup, whatever the time of the test.
	tab.Until(`(document.querySelector("[name=state]").value = "off")`)
	tab.Inspect()
	tab.Click("#save")
	tab.Sees("#schedules", "Every day at 02:30, UTC")
	tab.Inspect()

	tab.Click(`#backups a[href$="/restore"]`)
	tab.Type("#name", "db\r")
	tab.Sees("#problem", "never replaces data")
	tab.Inspect()
	tab.Type("#name", "copy\r")
	tab.Sees(".steps [aria-current]", "Get the application ready")
	tab.Run(chromedp.Reload())
	tab.Sees("#restore h1", "Restore to copy")
	tab.Inspect()
	tab.Sees("#state", "Completed")
	tab.Click("#open")
	tab.Sees("#commands", "postgres/copy")
}
