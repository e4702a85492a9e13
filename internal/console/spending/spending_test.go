package spending

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

func at(day, hour int) billingv1.Time {
	return billingv1.NewTime(time.Date(2026, time.March, day, hour, 0, 0, 0, time.UTC))
}

func byRelease(_, release string) Title { return Title{Name: release} }

func TestView(t *testing.T) {
	cpu := []billingv1.Consumption{{ResourceType: billingv1.VCPUHours, Quantity: "1000"}}
	report := &billingv1.UsageReport{
		Query: billingv1.Query{StartTimestamp: at(1, 0), EndTimestamp: at(3, 12)},
		Report: billingv1.Report{
			Currency: "EUR", Cost: "4.004", Provisional: true, CompleteThrough: at(3, 0),
			Totals: []billingv1.Consumption{{ResourceType: billingv1.VCPUHours, Quantity: "3000", Cost: "4.004"}},
			Gaps:   []billingv1.Gap{{StartTimestamp: at(1, 0), EndTimestamp: at(2, 0), Reason: billingv1.GapBeforeMetering}},
			Consumers: []billingv1.Consumer{
				{Application: "small", StartTimestamp: at(2, 0), Cost: "0.004", Consumptions: cpu},
				{Application: "large", StartTimestamp: at(2, 0), Cost: "3", Consumptions: cpu},
				{Application: "large", StartTimestamp: at(3, 0), Cost: "1", Consumptions: cpu},
			},
		},
	}
	view := New(report, "unknown", byRelease)
	var got []string
	for _, app := range view.Applications {
		got = append(got, fmt.Sprint(app.Name, app.Amounts))
	}
	for _, day := range view.Chart.Days {
		got = append(got, fmt.Sprintf("%s %s high %.0f gap %t provisional %t", day.Date, day.Total, float64(day.Height), day.Gap, day.Provisional))
	}
	want := []string{"large[4.00 2,000.00]", "small[< 0.01 1,000.00]", "1 Mar 0.00 EUR high 0 gap true provisional false",
		"2 Mar 3.00 EUR high 75 gap false provisional false", "3 Mar 1.00 EUR high 25 gap false provisional true"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := New(report, billingv1.VCPUHours, byRelease).Chart.Days[1].Total; got != "2,000.00 vCPU-hours" {
		t.Errorf("CPU on the second day: %s", got)
	}
}

func TestSmallApplicationsShareASeries(t *testing.T) {
	report := &billingv1.UsageReport{Query: billingv1.Query{StartTimestamp: at(1, 0), EndTimestamp: at(2, 0)}, Report: billingv1.Report{Currency: "EUR"}}
	for i := range 10 {
		report.Report.Consumers = append(report.Report.Consumers, billingv1.Consumer{Application: fmt.Sprint(i), StartTimestamp: at(1, 0), Cost: fmt.Sprint(i + 1)})
	}
	parts := New(report, "", byRelease).Chart.Days[0].Parts
	if last := parts[len(parts)-1]; len(parts) != maxSeries || last.Name != "4 others" || last.Amount != "10.00" {
		t.Errorf("%d parts, the last %+v", len(parts), last)
	}
}

func TestTicksReachTheHighestBar(t *testing.T) {
	for highest := 1e-9; highest < 1e12; highest *= math.Phi {
		var chart Chart
		if top := chart.addTicks(highest); top < highest || len(chart.Ticks) < 3 || len(chart.Ticks) > 5 {
			t.Errorf("for %g: %d ticks up to %g", highest, len(chart.Ticks), top)
		}
	}
}

func TestMonthsAdjoin(t *testing.T) {
	for _, now := range []time.Time{at(31, 23).Time, at(1, 0).Time} {
		periods := Periods(now)
		for i, p := range periods {
			if !p.End.After(p.Start) || i > 3 && (!p.End.Equal(periods[i-1].Start) || !p.End.Equal(p.Start.AddDate(0, 1, 0))) {
				t.Errorf("at %s: %+v", now, p)
			}
		}
	}
}

func TestAnyPastMonthCanBeChosen(t *testing.T) {
	for key, want := range map[string]string{"": "Last 30 days", "7d": "Last 7 days", "2026-03": "March 2026", "2019-12": "December 2019",
		"2026-04": "", "2026-13": "", "0001-01": "", "soon": ""} {
		chosen, choices, found := Choose(key, at(15, 0).Time)
		if chosen.Label != want || found != (want != "") || slices.Contains(choices, chosen) != found {
			t.Errorf("%q: got %+v, %t", key, chosen, found)
		}
	}
}

func TestUsageWithoutAPriceIsNeverShownAsFree(t *testing.T) {
	priced := billingv1.Consumption{ResourceType: billingv1.VCPUHours, Quantity: "1", UnitPrice: "1.999", Cost: "1.999"}
	free := billingv1.Consumption{ResourceType: billingv1.MemoryGiBHours, Quantity: "1", UnitPrice: "0", Cost: "0"}
	unpriced := billingv1.Consumption{ResourceType: billingv1.BackupGBHours, Quantity: "1"}
	for want, consumer := range map[string]billingv1.Consumer{
		"2.00":          {Cost: "1.999", Consumptions: []billingv1.Consumption{priced}},
		"0.00":          {Cost: "0", Consumptions: []billingv1.Consumption{free}},
		"at least 1.99": {Cost: "1.999", Consumptions: []billingv1.Consumption{priced, unpriced}},
		NoPrice:         {Cost: "0", Consumptions: []billingv1.Consumption{unpriced}},
	} {
		consumer.Application = "db"
		report := &billingv1.UsageReport{Report: billingv1.Report{Currency: "EUR", Cost: consumer.Cost, Consumers: []billingv1.Consumer{consumer}, Totals: consumer.Consumptions}}
		if consumer.Consumptions[len(consumer.Consumptions)-1].Cost == "" {
			report.Report.Unpriced = []string{billingv1.BackupGBHours}
		}
		view := New(report, "", byRelease)
		for _, got := range []string{view.Measures[0].Total, view.Applications[0].Amounts[0], CostOf(&report.Report, "db")} {
			if got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		if (view.Charted.Key == CostMeasure) == (want == NoPrice) {
			t.Errorf("with a cost of %q, the chart is of %s", want, view.Charted.Key)
		}
	}
}
