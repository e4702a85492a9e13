// Package billing measures usage reports through kube-apiserver, with a price list, from a real store.
package billing

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/discovery"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const (
	month     = 30 * usage.Day
	resources = "cpu=0.6,ephemeral-storage=2147483648,memory=201326592"
)

var (
	env   *testenv.Env
	today = usage.Midnight(time.Now().Unix())
)

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console", "flux", "kwok", "kube-scheduler"}}))
}

// segment is the usage of workload i. A tenant has a hundred of them.
func segment(i int, start, end int64) chandlerv1.UsageRecord {
	return usage.Record(chandlerv1.Segment{
		Format: 1, Start: start, Tenant: fmt.Sprint("tenant-", i/100), Ancestors: "tenant-root", Application: fmt.Sprint("postgres-db", i/4),
		Source: "Pod", Workload: fmt.Sprintf("postgres-db%d-%d", i/4, i%4), UID: fmt.Sprintf("%08x-0000-4000-8000-%012x", i, start),
		Kind: "postgres", Type: "replica", Resources: resources,
	}, 0, end)
}

func fill(b *testing.B, count int, record func(i int) chandlerv1.UsageRecord) {
	env.Kubectl(b, "apply", "-f", "examples/pricelist.yaml")
	metered.Ledger(b, env, func(chandlerv1.LedgerStatus) bool { return true })
	s, err := victoria.New(victoria.Config{URL: env.URL("victoria-metrics")})
	metered.Must(b, err)
	records := make([]chandlerv1.UsageRecord, count)
	for i := range records {
		records[i] = record(i)
	}
	for some := range slices.Chunk(records, 5000) {
		metered.Must(b, s.Push(b.Context(), some))
	}
	flush(b)
}

func flush(b *testing.B) {
	time.Sleep(victoria.Visible)
	_, err := metered.Get(env.URL("victoria-metrics") + "/internal/force_flush")
	metered.Must(b, err)
}

// median times a request up to the last byte of its answer, and returns the median in milliseconds.
func median(runs int, request func() []byte) (float64, []byte) {
	var answer []byte
	times := make([]time.Duration, runs)
	for i := range times {
		start := time.Now()
		answer = request()
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[runs/2].Seconds() * 1000, answer
}

func timeReport(b *testing.B, runs int, q billingv1.Query, start, end int64, consumers int) (float64, billingv1.Report) {
	q.StartTimestamp, q.EndTimestamp = billingv1.NewTime(time.Unix(start, 0)), billingv1.NewTime(time.Unix(end, 0))
	asked := billingv1.UsageReport{Query: q}
	asked.SetGroupVersionKind(billingv1.GroupVersion.WithKind("UsageReport"))
	body, err := json.Marshal(asked)
	metered.Must(b, err)
	api := discovery.NewDiscoveryClientForConfigOrDie(env.Config).RESTClient()
	took, answer := median(runs, func() []byte {
		answer, err := api.Post().AbsPath("/apis", billingv1.GroupVersion.String(), billingv1.Resource.Resource).
			SetHeader("Content-Type", "application/json").Body(body).DoRaw(b.Context())
		if err != nil {
			b.Fatalf("%v: %s", err, answer)
		}
		return answer
	})
	if err := json.Unmarshal(answer, &asked); err != nil || len(asked.Report.Consumers) != consumers {
		b.Fatalf("%d consumers, want %d: %v", len(asked.Report.Consumers), consumers, err)
	}
	b.ReportMetric(0, "ns/op")
	return took, asked.Report
}

// BenchmarkMonth reports on 10,000 workloads in 100 tenants that ran for 30 days.
func BenchmarkMonth(b *testing.B) {
	start, end := today-month, today
	fill(b, 10_000, func(i int) chandlerv1.UsageRecord { return segment(i, start, end) })
	for _, c := range []struct {
		name            string
		query           billingv1.Query
		runs, consumers int
	}{
		{"workloads=10000", billingv1.Query{}, 7, 10_000},
		{"workloads=10000,groupBy=tenant", billingv1.Query{GroupBy: billingv1.ByTenant}, 7, 100},
		{"one-tenant-of-100", billingv1.Query{Tenant: "tenant-42"}, 31, 100},
	} {
		b.Run(c.name, func(b *testing.B) {
			took, _ := timeReport(b, c.runs, c.query, start, end, c.consumers)
			b.ReportMetric(took, "ms")
		})
	}
}

// BenchmarkGrowth reports on ever more short-lived pods, each time from a new server process.
func BenchmarkGrowth(b *testing.B) {
	const every = 20 // seconds between two pods
	start := today - 5*month
	fill(b, 100_000, func(i int) chandlerv1.UsageRecord { return segment(i, start+int64(i)*every, start+int64(i)*every+15) })
	for _, segments := range []int{12_500, 25_000, 50_000, 100_000} {
		b.Run(fmt.Sprint("segments=", segments), func(b *testing.B) {
			env.Restart(b, "server")
			testenv.Eventually(b, func() error {
				if result := env.ChandlerCmd("usage").Run(b); result.Code != 0 {
					return fmt.Errorf("%s", result.Stderr)
				}
				return nil
			})
			idle := metered.PeakMiB(b, env, "server")
			took, _ := timeReport(b, 3, billingv1.Query{}, start, start+int64(segments)*every, segments)
			grown := metered.PeakMiB(b, env, "server") - idle
			b.ReportMetric(took, "ms")
			b.ReportMetric(took*1000/float64(segments), "µs/segment")
			b.ReportMetric(grown, "server-MiB")
			b.ReportMetric(grown*1024/float64(segments), "KiB/segment")
		})
	}
}
