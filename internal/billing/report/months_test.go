package report

import (
	"fmt"
	mathrand "math/rand"
	"math/rand/v2"
	"testing"
	"testing/quick"
	"time"

	"github.com/google/go-cmp/cmp"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

func planPrices(t *testing.T) *Prices {
	prices, err := NewPrices(chandlerv1.PriceListSpec{Prices: []chandlerv1.Price{
		{ResourceType: "PlanMonths", Type: "S", Price: "9.99"},
		{ResourceType: "PlanMonths", Type: "L", Price: "30"},
		{ResourceType: "vCPUHours", Price: "0.02"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return prices
}

func onPlan(plan string, start, end int64) chandlerv1.UsageRecord {
	r := record("release", "plan=1", start, end)
	r.Format, r.Type = chandlerv1.PlanUsageFormat, plan
	return r
}

func TestAWholeMonthCostsItsPriceHoweverItIsCut(t *testing.T) {
	prices := planPrices(t)
	property := func(monthsAhead uint8, seed uint64) bool {
		random := rand.New(rand.NewPCG(seed, 0))
		first := time.Unix(november, 0).UTC().AddDate(0, int(monthsAhead), 0)
		month := window(first.Unix()-november, first.AddDate(0, 1, 0).Unix()-november)
		var records []chandlerv1.UsageRecord
		for from := first.Unix() - november - random.Int64N(usage.Day); from < month.EndTimestamp.Unix()-november; {
			end := from + 1 + random.Int64N(9*usage.Day)
			pod := record(fmt.Sprint(from), "cpu=3", from, end)
			pod.Format, pod.Covered = chandlerv1.PlanUsageFormat, true
			records, from = append(records, onPlan("S", from, end), pod), end
		}
		whole := build(t, month, prices, records...)
		if whole.Cost != "9.99" || whole.Totals[0].Quantity != "1" || len(whole.Unpriced) > 0 {
			t.Errorf("%s costs %s for %+v", first, whole.Cost, whole.Totals)
		}
		for _, month.Step = range steps {
			if diff := cmp.Diff(figures(whole), figures(build(t, month, prices, records...))); diff != "" {
				t.Errorf("%s by %s: %s", first, month.Step, diff)
			}
		}
		return !t.Failed()
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 40, Rand: mathrand.New(mathrand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestAPartOfAMonthIsProrated(t *testing.T) {
	const day = usage.Day
	for want, records := range map[string][]chandlerv1.UsageRecord{
		"15":         {onPlan("L", 0, 15*day)},
		"0.00001155": {onPlan("L", 0, 1)},
		"19.995":     {onPlan("S", 0, 15*day), onPlan("L", 15*day, 30*day)},
		"30":         {onPlan("L", 15*day, 45*day+12*hour)}, // half of 30 days, and half of 31
		"90":         {onPlan("L", 0, 92*day)},
	} {
		if got := build(t, window(0, 100*day), planPrices(t), records...).Cost; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := build(t, window(0, day), planPrices(t), onPlan("unknown", 0, day)).Unpriced; fmt.Sprint(got) != "[PlanMonths]" {
		t.Errorf("a plan without a price leaves %v unpriced", got)
	}
}

func TestAnEstimateIsTheReportOnItsHours(t *testing.T) {
	prices := modelPrices(t)
	property := func(milliCPU uint16, memory uint32, count, hoursEarlier uint8) bool {
		start, end := -int64(hoursEarlier)*hour, (billingv1.HoursInMonth-int64(hoursEarlier))*hour
		var records []chandlerv1.UsageRecord
		for i := range 1 + int(count) {
			records = append(records, record(fmt.Sprint(i), fmt.Sprintf("cpu=0.%d1,memory=%d", milliCPU, memory), start, end))
		}
		query := window(start, end)
		query.GroupBy = billingv1.ByKind
		estimate, err := Estimate([]Group{{records[0].Segment, int64(len(records))}}, november+start, prices)
		return err == nil && cmp.Equal(estimate, build(t, query, prices, records...))
	}
	if err := quick.Check(property, &quick.Config{Rand: mathrand.New(mathrand.NewSource(2))}); err != nil {
		t.Error(err)
	}
}
