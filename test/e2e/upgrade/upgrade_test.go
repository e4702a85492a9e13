// Package upgrade fills a sandbox with the released build, and starts the current build on the same state.
package upgrade

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/sample"
)

// The usage of these pods is in the store, and in the outbox, when the released build stops.
const storedPod, waitingPod = "stored", "waiting"

// upgrade is a sandbox, with what it showed under the released build.
type upgrade struct {
	env      *testenv.Env
	released string

	inventory sample.Inventory
	// from and to are the window of the final bills.
	from, to time.Time
	// bills holds a bill in each format, and credentials those of each application.
	bills, credentials map[string]string
}

func TestUpgrade(t *testing.T) {
	u := &upgrade{released: testenv.ReleasedBinary(t)}
	options := testenv.Options{Dir: t.TempDir(), Without: []string{layout.Console}}
	u.env = testenv.StartReleased(t, options)
	u.fill(t)
	metered.Must(t, u.env.Signal(syscall.SIGTERM))

	u.env = testenv.Start(t, options)
	u.waitForCatalog(t)

	// That one key holds a script of the Postgres chart's. The passwords in it have keys of their own.
	t.Run("objects, passwords and volumes are the same", func(t *testing.T) { u.inventory.Without("data.provision.sql").Check(t, u.env) })
	t.Run("the released command line works", u.checkCommands)
	t.Run("applications can be edited", u.checkEdits)
	t.Run("a restored application has no stale owner", u.checkRestoredOwners)
	t.Run("metadata above the limit can shrink and go", u.checkLargeMetadata)
	t.Run("the outbox is shipped and final bills are the same", u.checkBills)
}

// fill leaves usage in each place that it can be: the store, the outbox and the Workloads of what still runs.
func (u *upgrade) fill(t *testing.T) {
	u.from = time.Now()
	sample.Fill(t, u.env)
	sample.RunLoadBalancer(t, u.env, "front")
	sample.RunPod(t, u.env, storedPod)
	u.createLargeMetadata(t)
	u.credentials = u.readCredentials(t)
	sample.WaitStored(t, u.env, storedPod)

	u.env.Stop(t, layout.VictoriaMetrics)
	sample.RunPod(t, u.env, waitingPod)
	u.to = time.Now()
	metered.Complete(t, u.env, u.to)
	// With no controller, the store can answer for the bills while the outbox stays as it is.
	u.env.Stop(t, layout.Controller)
	u.env.Start(t, layout.VictoriaMetrics)
	u.bills, u.inventory = u.readBills(t, u.released), sample.Take(t, u.env)

	metered.Must(t, testenv.Lacking(u.bills["csv"], storedPod, waitingPod, "postgres-db", "redis-cache", "PersistentVolumeGBHours", "IPAddressHours", "EUR"))
	if !sample.InOutbox(t, u.env, waitingPod) {
		t.Fatal("no usage waits in the outbox")
	}
}

// waitForCatalog waits until the current build's charts have reached the applications that follow them.
func (u *upgrade) waitForCatalog(t *testing.T) {
	for _, app := range []apps.App{sample.App(u.env, "Tenant", "dev"), sample.App(u.env, "Postgres", "db"), sample.App(u.env, "Redis", "cache")} {
		chart, err := chartutil.LoadChartfile(testenv.RepoPath("catalog", strings.ToLower(app.Kind), "chart", "Chart.yaml"))
		metered.Must(t, err)
		app.Wait(t, func(got *appsv1.Application) error {
			if got.Status.Version != chart.Version {
				return fmt.Errorf("%s %s is on chart %s, want %s", app.Kind, app.Name, got.Status.Version, chart.Version)
			}
			return nil
		})
	}
	sample.WaitReady(t, u.env)
}

var completeThrough = regexp.MustCompile(`"completeThrough": *"[^"]*"`)

func (u *upgrade) readBills(t *testing.T, binary string) map[string]string {
	bills := map[string]string{}
	for _, format := range []string{"json", "csv", "focus"} {
		text := sample.Output(t, u.env.Command(binary, sample.BillArgs(u.from, u.to, format)...))
		bills[format] = completeThrough.ReplaceAllString(text, "")
	}
	return bills
}

func (u *upgrade) readCredentials(t *testing.T) map[string]string {
	credentials := map[string]string{}
	for _, app := range []string{"postgres/db", "redis/cache"} {
		testenv.Eventually(t, func() error {
			credentials[app] = sample.Output(t, u.env.Command(u.released, sample.AsAdmin("credentials", app, "--output", "env")...))
			return testenv.Lacking(credentials[app], "PASSWORD=")
		})
	}
	return credentials
}

// checkCredentials allows further variables, since a later chart may add keys.
func (u *upgrade) checkCredentials(t *testing.T) {
	for app, now := range u.readCredentials(t) {
		for line := range strings.Lines(u.credentials[app]) {
			if !strings.Contains("\n"+now, "\n"+line) {
				t.Errorf("the credentials of %s have lost %s", app, line)
			}
		}
	}
}

func (u *upgrade) checkBills(t *testing.T) {
	sample.WaitStored(t, u.env, waitingPod)
	metered.Complete(t, u.env, time.Now()) // the current meter has taken over the open segments
	for _, binary := range []string{u.released, u.env.Binary} {
		bills := u.readBills(t, binary)
		bills["focus"] = withColumnsOf(t, u.bills["focus"], bills["focus"])
		if diff := cmp.Diff(u.bills, bills); diff != "" {
			t.Errorf("the bills that %s prints (-before +after):\n%s", binary, diff)
		}
	}
}

// withColumnsOf returns a CSV file without the columns that an earlier one lacks. FOCUS goes by their names, and may gain some.
func withColumnsOf(t *testing.T, earlier, file string) string {
	header, _, _ := strings.Cut(earlier, "\n")
	known := strings.Split(header, ",")
	rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	metered.Must(t, err)
	kept := make([][]string, len(rows))
	for i, row := range rows {
		for column, cell := range row {
			if slices.Contains(known, rows[0][column]) {
				kept[i] = append(kept[i], cell)
			}
		}
	}
	var out strings.Builder
	metered.Must(t, csv.NewWriter(&out).WriteAll(kept))
	return out.String()
}

func (u *upgrade) checkCommands(t *testing.T) {
	u.checkCredentials(t)
	definition := filepath.Join(t.TempDir(), "queue.yaml")
	metered.Must(t, os.WriteFile(definition, []byte(u.env.Kubectl(t, "get", "applicationdefinition", "queue", "-o", "yaml")), 0o600))
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"check"}, "definition(s) are served"},
		{[]string{"usage", "--all-tenants", "--group-by", "tenant", "--from", u.from.UTC().Format(time.RFC3339)}, sample.SubTenant},
		{[]string{"lint", definition}, ""},
		{[]string{"migrate", "queues.apps.cozystack.io", "--dry-run"}, "0 to convert"},
		{[]string{"migrate", "crontabs.example.com", "--dry-run"}, "every object is stored in v1beta1"},
	} {
		if err := testenv.Lacking(sample.Output(t, u.env.Command(u.released, c.args...)), c.want); err != nil {
			t.Errorf("%v: %v", c.args, err)
		}
	}
	// With --live, the released lint refuses every application for its status.phase.
	u.env.Chandler(t, "lint", definition, "--live")
}

func (u *upgrade) checkEdits(t *testing.T) {
	sample.App(u.env, "Postgres", "db").Edit(t, "{replicas: 3}")
	sample.App(u.env, "Redis", "pinned").Edit(t, "{eviction: allkeys-lru}")
	u.env.Kubectl(t, sample.AsAdmin("patch", "queues.v1.apps.cozystack.io", "orders", "--type=merge", "-p", `{"spec":{"storage":{"size":"20Gi"}}}`)...)
	sample.WaitReady(t, u.env)

	get := func(object, path string) string {
		return u.env.Kubectl(t, "get", "-n", sample.Tenant, object, "-o", "jsonpath="+path)
	}
	metered.Must(t, testenv.Lacking(get("configmap/queue-orders", "{.data}"), "20Gi", "north"))
	metered.Must(t, testenv.Lacking(get("queues.v1.apps.cozystack.io/orders", "{.spec}"), "20Gi", "fast"))
	metered.Must(t, testenv.Lacking(get("persistentvolumeclaims", "{..name}"), "replica-1"))
	u.checkCredentials(t)
}
