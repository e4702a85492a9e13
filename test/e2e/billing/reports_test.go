package billing

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

// past is a midnight well before metering began.
var past = time.Unix(usage.Midnight(time.Now().Unix())-100*usage.Day, 0).UTC()

// held returns the record of a pod that held some resources for some time.
func held(tenant, ancestors, name, resources string, start time.Time, length time.Duration) chandlerv1.UsageRecord {
	return usage.Record(chandlerv1.Segment{
		Format: 1, Start: start.Unix(), Tenant: tenant, Ancestors: ancestors, Application: "app", Source: "Pod", Workload: name,
		UID: tenant + name, Kind: "clickhouse", Type: "shard", Resources: resources,
	}, 0, start.Add(length).Unix())
}

func TestCozystackReportWithKubectl(t *testing.T) {
	t.Parallel()
	example, err := os.ReadFile(filepath.Join(need.Corpus(t, "examples"), "usagereport.yaml"))
	metered.Must(t, err)
	backfill(t, held("tenant-internal", "", "chi-0", "cpu=0.6,ephemeral-storage=2147483648,memory=201326592", past.Add(7*time.Second), 50*time.Hour))
	text := env.KubectlCmd("create", "-f", "-", "-o", "yaml").Stdin(strings.ReplaceAll(string(example), "2025-03-19", past.Format(time.DateOnly))).OK(t)
	for _, want := range []string{"quantity: 0.6\n", "quantity: 0.1875\n", "quantity: 2\n", "workload: chi-0\n", "reason: BeforeMetering\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from\n%s", want, text)
		}
	}
	if text := env.Kubectl(t, "explain", "usagereport.query"); !strings.Contains(text, "includeSubTenants") {
		t.Errorf("kubectl explain says %s", text)
	}
}

// OpenAPI lists a PATCH for kubectl's sake, and says that it is refused.
func TestReportsAndQuotesCanOnlyBeCreated(t *testing.T) {
	t.Parallel()
	const root = "/apis/billing.aenix.io/v1alpha1"
	client := discovery.NewDiscoveryClientForConfigOrDie(env.Config)
	for _, path := range []string{"/usagereports", "/namespaces/tenant-root/quotes"} {
		err := client.RESTClient().Patch(types.MergePatchType).AbsPath(root + path).Body([]byte("{}")).Do(t.Context()).Error()
		if !apierrors.IsMethodNotSupported(err) {
			t.Errorf("a patch of %s: got %v, want 405", path, err)
		}
	}
	if got := env.Kubectl(t, "api-resources", "--api-group=billing.aenix.io", "--verbs=patch", "-o", "name"); got != "" {
		t.Errorf("discovery offers to patch %s", got)
	}
}

func TestBadQueriesNameTheField(t *testing.T) {
	t.Parallel()
	second.start(t)
	day := `startTimestamp: "` + past.Format(time.RFC3339) + `", endTimestamp: "` + past.Add(24*time.Hour).Format(time.RFC3339) + `"`
	for fields, want := range map[string]string{
		``: "query.startTimestamp: Required",
		`startTimestamp: "2026-11-02T00:00:00Z", endTimestamp: "2026-11-01T00:00:00Z"`: "query.endTimestamp: Invalid value",
		`startTimestamp: yesterday, endTimestamp: 5`:                                   "query.endTimestamp: Invalid value: must be a time",
		`startTimestamp: "2001-01-01T00:00:00Z", endTimestamp: "2001-01-02T00:00:00Z"`: "query.startTimestamp: Invalid value: \"2001-01-01T00:00:00Z\": is before the retention of the usage store; start on",
		day + `, tenant: 'a"} or {b=~".*'`:                                             "query.tenant",
		day + `, workload: "*"`:                                                        "query.workload",
		day + `, excludeTenants: [a, "B"]`:                                             "query.excludeTenants[1]",
		day + `, groupBy: colour`:                                                      "query.groupBy: Unsupported",
		day + `, step: week`:                                                           "query.step: Unsupported",
	} {
		manifest := "apiVersion: billing.aenix.io/v1alpha1\nkind: UsageReport\nquery: {" + fields + "}"
		if got := env.KubectlCmd("create", "-f", "-").Stdin(manifest).Fails(t); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
	asTenant := env.KubectlCmd("create", "-f", "-", "--as=someone", "--as-group=tenant-root-view")
	misspelt := "apiVersion: billing.aenix.io/v1alpha1\nkind: UsageReport\nquery: {" + day + ", includeSubtenants: true}"
	if got := asTenant.Stdin(misspelt).Fails(t); !strings.Contains(got, `strict decoding error: unknown field "query.includeSubtenants"`) {
		t.Errorf("a misspelt field: %s", got)
	}
	good := "apiVersion: billing.aenix.io/v1alpha1\nkind: UsageReport\nquery: {" + day + ", tenant: tenant-root}"
	testenv.Eventually(t, func() error {
		result := asTenant.Stdin(good).Run(t)
		return testenv.Lacking(result.Stdout+result.Stderr, "usagereport.billing.aenix.io/", " created")
	})
	var records []chandlerv1.UsageRecord
	for i := range 50 {
		records = append(records, held("large", "", fmt.Sprint("db-", i), "cpu=1", past.AddDate(0, 0, -100), 90*24*time.Hour))
	}
	backfill(t, records...)
	q := query("large", past.AddDate(0, 0, -100), past)
	q.Step = billingv1.StepHour
	_, err := usageclient.Report(t.Context(), env.Config, q)
	expectError(t, err, apierrors.IsInvalid, "query.groupBy", "more than 100000 consumers", "longer step")
	if future := ask(t, query("large", past.AddDate(500, 0, 0), past.AddDate(501, 0, 0))); len(future.Consumers) > 0 || !future.Provisional {
		t.Errorf("the future holds %+v", future)
	}
}

func TestHourlyReportsAddUpToTheDay(t *testing.T) {
	t.Parallel()
	odd := held("hourly", "", "b", "cpu=0.007,memory=333", past.Add(86399*time.Second), 2*time.Second)
	odd.Kind = "\"},\\ \n\x01\u2028<ü>😀"
	records := []chandlerv1.UsageRecord{odd, held("hourly", "", "a", "cpu=0.333,memory=1000003", past.Add(11*time.Second), 30*time.Hour)}
	backfill(t, records...)
	once := ask(t, query("hourly", past.Add(12*time.Hour), past.Add(36*time.Hour)))
	backfill(t, records...)
	expectUnchanged(t, "after a second push", query("hourly", past.Add(12*time.Hour), past.Add(36*time.Hour)), once)

	sums := map[string]decimal.Decimal{}
	for hour := range time.Duration(24) {
		for _, c := range ask(t, query("hourly", past.Add((12+hour)*time.Hour), past.Add((13+hour)*time.Hour))).Totals {
			sums[c.ResourceType] = sums[c.ResourceType].Add(decimal.RequireFromString(c.Quantity.String()))
		}
	}
	for _, c := range once.Totals {
		if sum := sums[c.ResourceType].String(); sum != c.Quantity.String() {
			t.Errorf("%s: the hours add up to %s, and the day is %s", c.ResourceType, sum, c.Quantity)
		}
	}
	if len(once.Totals) != 3 || once.Consumers[0].Kind != odd.Kind {
		t.Errorf("the day is %+v", once)
	}
}

func TestWhoMayReadWhat(t *testing.T) {
	t.Parallel()
	parent := metered.Tenant(t, env)
	child, closed, other := metered.Tenant(t, env, parent), metered.Tenant(t, env, parent), metered.Tenant(t, env)
	day := past.AddDate(0, 0, -200)
	backfill(t, held(parent, "", "p", "", day, time.Hour), held(parent, "", "q", "", day, time.Hour), held(child, parent, "c", "", day, time.Hour),
		held(closed, parent, "closed", "", day, time.Hour), held("deleted", "top,"+parent+",middle", "d", "", day, time.Hour),
		held(other, parent+"x", "o", "", day, time.Hour))
	for _, ns := range []string{parent, child} {
		env.Kubectl(t, "create", "rolebinding", "finance", "--clusterrole=chandler-usage-reader", "--user=reader", "-n", ns)
	}
	env.Kubectl(t, "create", "clusterrolebinding", parent, "--clusterrole=chandler-usage-reader", "--user=auditor")

	for _, c := range []struct {
		user  string
		query billingv1.Query
		want  string
	}{
		{"reader", billingv1.Query{Tenant: parent}, "p q"},
		{"reader", billingv1.Query{Tenant: parent, Workload: "q"}, "q"},
		{"reader", billingv1.Query{Tenant: parent, IncludeSubTenants: true, ExcludeTenants: []string{closed}}, "c d p q"},
		{"reader", billingv1.Query{Tenant: parent, IncludeSubTenants: true}, "forbidden: query.includeSubTenants"},
		{"reader", billingv1.Query{Tenant: other}, "forbidden: query.tenant"},
		{"reader", billingv1.Query{Tenant: "deleted"}, "forbidden: query.tenant"},
		{"reader", billingv1.Query{}, "forbidden: query.tenant"},
		{"stranger", billingv1.Query{Tenant: parent}, "forbidden: query.tenant"},
		{"auditor", billingv1.Query{ExcludeTenants: []string{parent, "large"}}, "c closed d o"},
		{"auditor", billingv1.Query{Tenant: "deleted"}, "d"},
	} {
		c.query.StartTimestamp, c.query.EndTimestamp = billingv1.NewTime(day), billingv1.NewTime(day.Add(time.Hour))
		answer, err := usageclient.Report(t.Context(), env.As(c.user), c.query)
		if strings.HasPrefix(c.want, "forbidden") {
			expectError(t, err, apierrors.IsForbidden, c.want)
			continue
		}
		metered.Must(t, err)
		var names []string
		for _, consumer := range answer.Report.Consumers {
			names = append(names, consumer.Workload)
		}
		if slices.Sort(names); strings.Join(names, " ") != c.want {
			t.Errorf("%s asks %+v and sees %v, want %s", c.user, c.query, names, c.want)
		}
	}
}

func TestUsageOutlivesItsApplicationAndTenant(t *testing.T) {
	t.Parallel()
	start := begin(t)
	env.Apply(t, "tenant-root", `{apiVersion: apps.cozystack.io/v1alpha1, kind: Tenant, metadata: {name: brief}, spec: {}}`)
	testenv.Eventually(t, func() error {
		if result := env.KubectlCmd("apply", "-n", "tenant-brief", "-f", "examples/postgres.yaml").Run(t); result.Code != 0 {
			return fmt.Errorf("%s", result.Stderr)
		}
		return nil
	})
	q := query("tenant-root", start, start.Add(time.Hour))
	q.IncludeSubTenants, q.GroupBy = true, billingv1.ByApplication
	viewer := env.As("someone", "tenant-root-view")
	billed := func() error {
		answer, err := usageclient.Report(t.Context(), viewer, q)
		if err == nil && !slices.ContainsFunc(answer.Report.Consumers, func(c billingv1.Consumer) bool {
			return c.Tenant == "tenant-brief" && c.Application == "postgres-db" && c.Kind == "postgres" && c.Consumptions[0].ResourceType == billingv1.VCPUHours
		}) {
			return fmt.Errorf("the consumers are %+v", answer.Report.Consumers)
		}
		return err
	}
	testenv.Eventually(t, billed)
	env.Kubectl(t, "delete", "tenant", "brief", "-n", "tenant-root")
	deleteNamespace(t, "tenant-brief")
	metered.Must(t, billed())
}

// The price list is the cluster's, so no other test may run meanwhile.
func TestTheUsageCommandWithPrices(t *testing.T) {
	month := time.Date(past.Year(), past.Month()-1, 1, 0, 0, 0, 0, time.UTC)
	backfill(t, held("priced", "", "db", "cpu=2,memory=1073741824", month.Add(-time.Hour), 101*time.Hour))
	args := []string{"usage", "--tenant", "priced", "--month", month.Format("2006-01")}
	if message := env.ChandlerCmd(append(args, "-o", "focus")...).Fails(t); !strings.Contains(message, "PriceList") {
		t.Errorf("without prices, FOCUS says %s", message)
	}
	if message := env.ChandlerCmd("usage", "--tenant", "").Fails(t); !strings.Contains(message, "--all-tenants") {
		t.Errorf("with an empty tenant: %s", message)
	}
	env.Kubectl(t, "apply", "--dry-run=server", "-f", "examples/pricelist.yaml")
	list := `apiVersion: chandler.io/v1alpha1
kind: PriceList
metadata: {name: default}
spec:
  currency: EUR
  prices:
  - {resourceType: vCPUHours, price: "0.1"}
  - {resourceType: vCPUHours, kind: clickhouse, price: "0.25", effectiveFrom: ` + month.AddDate(0, 0, 1).Format(time.DateOnly) + `}`
	for _, bad := range [][3]string{{`"0.1"`, `"0,1"`, "spec.prices[0].price"}, {"vCPUHours", "cpu", "resourceType"}, {"name: default", "name: other", "must be default"}} {
		if got := env.KubectlCmd("create", "-f", "-").Stdin(strings.Replace(list, bad[0], bad[1], 1)).Fails(t); !strings.Contains(got, bad[2]) {
			t.Errorf("%s: %s", bad[1], got)
		}
	}
	env.KubectlCmd("create", "-f", "-").Stdin(list).OK(t)
	t.Cleanup(func() { env.Kubectl(t, "delete", "pricelist", "default") })

	table := env.ChandlerCmd(args...).Run(t)
	want := `TENANT APPLICATION KIND TYPE WORKLOAD vCPUHours MemoryGiBHours LifetimeHours COST EUR
		priced app clickhouse shard db 200 100 100 42.8 TOTAL - - - - 200 100 100 42.8`
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(table.Stdout)); diff != "" || !strings.Contains(table.Stderr, "no price for MemoryGiBHours") {
		t.Errorf("%s%s", table.Stderr, diff)
	}
	var report billingv1.UsageReport
	if err := json.Unmarshal([]byte(env.Chandler(t, append(args, "-o", "json")...)), &report); err != nil || report.Report.Cost != "42.8" {
		t.Errorf("JSON has the cost %q: %v", report.Report.Cost, err)
	}
	if message := env.ChandlerCmd(append(args, "-o", "focus")...).Fails(t); !strings.Contains(message, "none for MemoryGiBHours, LifetimeHours") {
		t.Errorf("with unpriced usage, FOCUS says %s", message)
	}
	env.KubectlCmd("replace", "-f", "-").Stdin(list + "\n  - {resourceType: MemoryGiBHours, price: '0'}\n  - {resourceType: LifetimeHours, price: '0'}").OK(t)
	change := month.AddDate(0, 0, 1).Format(time.RFC3339)
	metered.Must(t, testenv.Lacking(env.Chandler(t, append(args, "-o", "focus")...),
		change+","+month.Format(time.RFC3339)+",48,", change+",152,", ",vCPUHours;kind=clickhouse,"))
	for format, column := range map[string]string{"csv": "cost", "focus": "BilledCost"} {
		rows, err := csv.NewReader(strings.NewReader(env.Chandler(t, append(args, "--step", "day", "-o", format)...))).ReadAll()
		metered.Must(t, err)
		sum := decimal.Zero
		for _, row := range rows[1:] {
			sum = sum.Add(decimal.RequireFromString("0" + row[slices.Index(rows[0], column)]))
		}
		if sum.String() != "42.8" || len(rows) != 1+5*3 {
			t.Errorf("%s: %d rows cost %s", format, len(rows), sum)
		}
	}
}
