package report

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

const span = 2 * usage.Day

// history is two days of random pods, both as records and as what each tenant held in each second.
type history struct {
	records  []chandlerv1.UsageRecord
	milliCPU map[string][]int64
}

// moment prefers the seconds around midnight.
func moment(random *rand.Rand) int64 {
	if random.IntN(4) == 0 {
		return usage.Day + random.Int64N(3) - 1
	}
	return random.Int64N(span + 1)
}

func cuts(random *rand.Rand, n int) []int64 {
	times := make([]int64, n)
	for i := range times {
		times[i] = moment(random)
	}
	slices.Sort(times)
	return slices.Compact(times)
}

func newHistory(random *rand.Rand) history {
	h := history{milliCPU: map[string][]int64{"a": make([]int64, span), "b": make([]int64, span)}}
	for pod := range 12 {
		tenant, times := []string{"a", "b"}[random.IntN(2)], cuts(random, 2+random.IntN(4))
		for i := 1; i < len(times); i++ {
			milli := 1 + random.Int64N(4000)
			for second := times[i-1]; second < times[i]; second++ {
				h.milliCPU[tenant][second] += milli
			}
			r := record(fmt.Sprint(pod), fmt.Sprintf("cpu=%s,memory=%d", decimal.New(milli, -3), 1+random.Int64N(1<<42)), times[i-1], times[i])
			r.Tenant, r.Workload, r.Kind = tenant, fmt.Sprint("pod-", pod%5), []string{"redis", "postgres"}[random.IntN(2)]
			h.records = append(h.records, stored(random, r)...)
		}
	}
	random.Shuffle(len(h.records), func(i, j int) { h.records[i], h.records[j] = h.records[j], h.records[i] })
	return h
}

// stored returns a record as a reader may find it: cut at midnight, repeated, or with an earlier state.
func stored(random *rand.Rand, r chandlerv1.UsageRecord) []chandlerv1.UsageRecord {
	records := []chandlerv1.UsageRecord{r}
	if midnight := november + usage.Day; r.From < midnight && midnight < r.End && random.IntN(2) == 0 {
		records = []chandlerv1.UsageRecord{usage.Record(r.Segment, 0, midnight), usage.Record(r.Segment, midnight, r.End)}
	}
	for range random.IntN(3) {
		records = append(records, usage.Record(r.Segment, 0, r.End-random.Int64N(2)*random.Int64N(r.End-r.From)))
	}
	return records
}

// figures adds up every number in some reports, for each tenant and resource type.
func figures(reports ...billingv1.Report) map[string]string {
	sums := map[string]decimal.Decimal{}
	for _, report := range reports {
		sums["cost"] = sums["cost"].Add(decimal.RequireFromString(report.Cost))
		for _, consumer := range report.Consumers {
			for _, c := range consumer.Consumptions {
				for name, text := range map[string]string{"quantity": c.Quantity.String(), "seconds": c.ResourceSeconds, "cost": "0" + c.Cost} {
					key := consumer.Tenant + " " + c.ResourceType + " " + name
					sums[key] = sums[key].Add(decimal.RequireFromString(text))
				}
			}
		}
	}
	texts := map[string]string{}
	for key, sum := range sums {
		texts[key] = sum.String()
	}
	return texts
}

func modelPrices(t *testing.T) *Prices {
	prices, err := NewPrices(chandlerv1.PriceListSpec{Prices: []chandlerv1.Price{
		{ResourceType: "vCPUHours", Price: "0.0317"},
		{ResourceType: "vCPUHours", Price: "0.07", Kind: "redis", EffectiveFrom: "2026-11-02"},
		{ResourceType: "MemoryGiBHours", Price: "0.0043", EffectiveFrom: "2026-11-02"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return prices
}

func TestReportsMatchAPerSecondModel(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		h, times := newHistory(random), cuts(random, 2)
		start, end := times[0], times[len(times)-1]
		got := figures(build(t, window(start, end), modelPrices(t), h.records...))
		for tenant, held := range h.milliCPU {
			var milliSeconds int64
			for _, milli := range held[start:end] {
				milliSeconds += milli
			}
			seconds := decimal.New(milliSeconds, -3)
			if billed := decimal.RequireFromString("0" + got[tenant+" vCPUHours seconds"]); !billed.Equal(seconds) {
				t.Fatalf("seed %d: %s is billed %s CPU-seconds, and held %s", seed, tenant, billed, seconds)
			}
			// Each segment may be rounded by less than a billionth.
			rounding := decimal.RequireFromString("0" + got[tenant+" vCPUHours quantity"]).Sub(seconds.Div(decimal.NewFromInt(hour)))
			if rounding.Abs().GreaterThan(decimal.New(48, -9)) {
				t.Fatalf("seed %d: the quantity of %s is off by %s", seed, tenant, rounding)
			}
		}
	}
}

func TestReportsAddUpExactly(t *testing.T) {
	prices := modelPrices(t)
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 1))
		h, times := newHistory(random), cuts(random, 8)
		if seed%10 == 0 {
			times = nil
			for h := range int64(25) {
				times = append(times, h*hour)
			}
		}
		whole := window(times[0], times[len(times)-1])
		ways := map[string][]billingv1.Report{}
		for i := 1; i < len(times); i++ {
			ways["split"] = append(ways["split"], build(t, window(times[i-1], times[i]), prices, h.records...))
		}
		for _, groupBy := range groupings {
			for _, step := range []billingv1.Step{"", billingv1.StepHour, billingv1.StepDay} {
				q := whole
				q.GroupBy, q.Step = groupBy, step
				ways[fmt.Sprint(groupBy, " ", step)] = []billingv1.Report{build(t, q, prices, h.records...)}
			}
		}
		want := figures(build(t, whole, prices, h.records...))
		for _, way := range slices.Sorted(maps.Keys(ways)) {
			if diff := cmp.Diff(want, figures(ways[way]...)); diff != "" {
				t.Fatalf("seed %d, %s: %s", seed, way, diff)
			}
		}
	}
}
