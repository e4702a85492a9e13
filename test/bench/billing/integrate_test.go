package billing

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/metered"
)

// sampled workloads, with three gauges each, make 260 million samples in a month.
const sampled = 2000

// BenchmarkAgainstIntegrate stores the same month both as segments and as per-minute gauges. The gauges
// have the easier task: they are asked directly, with no API server, no rights and no prices.
func BenchmarkAgainstIntegrate(b *testing.B) {
	start, end := today-3*month, today-2*month
	writeGauges(b, start, end)
	fill(b, sampled, func(i int) chandlerv1.UsageRecord { return segment(i, start, end) })
	query := url.Values{"query": {"integrate(workload_resources[30d]) / 3600"}, "time": {fmt.Sprint(end)}, "nocache": {"1"}}
	integrate := func() []byte {
		page, err := metered.Get(env.URL("victoria-metrics") + "/api/v1/query?" + query.Encode())
		metered.Must(b, err)
		return []byte(page)
	}
	// The two take turns, since the store is still merging what was just written.
	const rounds = 21
	var reports, integrals [rounds]float64
	var report billingv1.Report
	var answer []byte
	for i := range rounds {
		reports[i], report = timeReport(b, 1, billingv1.Query{}, start, end, sampled)
		integrals[i], answer = median(1, integrate)
	}
	slices.Sort(reports[:])
	slices.Sort(integrals[:])
	ours, theirs := reports[rounds/2], integrals[rounds/2]
	exact, _ := report.Totals[0].Quantity.Float64()
	if estimate := integratedCPU(b, answer); math.Abs(estimate/exact-1) > 0.001 {
		b.Fatalf("the gauges give %v vCPU-hours, and the report %v", estimate, exact)
	}
	b.ReportMetric(ours, "report-ms")
	b.ReportMetric(theirs, "integrate-ms")
	b.ReportMetric(theirs/ours, "times-faster")
}

func writeGauges(b *testing.B, start, end int64) {
	var timestamps []byte
	for t := start; t < end; t += 60 {
		timestamps = append(strconv.AppendInt(timestamps, t*1000, 10), ',')
	}
	timestamps = bytes.TrimSuffix(timestamps, []byte(","))
	for pair := range strings.SplitSeq(resources, ",") {
		resource, amount, _ := strings.Cut(pair, "=")
		values := strings.TrimSuffix(strings.Repeat(amount+",", month/60), ",")
		for i := range sampled {
			s := segment(i, start, end)
			head := fmt.Sprintf(`{"metric":{"__name__":"workload_resources","resource":%q,"tenant":%q,"workload":%q,"kind":%q,"type":%q},"values":[`,
				resource, s.Tenant, s.Workload, s.Kind, s.Type)
			line := io.MultiReader(strings.NewReader(head), strings.NewReader(values), strings.NewReader(`],"timestamps":[`), bytes.NewReader(timestamps), strings.NewReader("]}\n"))
			response, err := http.Post(env.URL("victoria-metrics")+"/api/v1/import", "application/stream+json", line)
			metered.Must(b, err)
			metered.Must(b, response.Body.Close())
		}
	}
}

func integratedCPU(b *testing.B, answer []byte) (sum float64) {
	var parsed struct {
		Data struct {
			Result []struct {
				Metric struct{ Resource string }
				Value  [2]json.Number
			}
		}
	}
	metered.Must(b, json.Unmarshal(answer, &parsed))
	for _, series := range parsed.Data.Result {
		if hours, _ := series.Value[1].Float64(); series.Metric.Resource == "cpu" {
			sum += hours
		}
	}
	return sum
}
