// Package spending lays out a usage report, by application and day, as tables and a chart.
package spending

import (
	"cmp"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// CostMeasure is the key of the measure that is money.
const CostMeasure = "cost"

// Measure is something that can be charted: the cost, or one resource type.
type Measure struct {
	Key, Label, Unit string
	// Total is the sum over the report.
	Total string
}

// Resource is the use of one resource type and class.
type Resource struct{ Label, Class, Quantity, Unit, UnitPrice, Cost string }

// Title is what the other pages call an application.
type Title struct {
	// Note is its kind, or what else there is to say. Path is empty if it has no page.
	Name, Note, Path string
}

// Namer finds the application that has a release.
type Namer func(tenant, release string) Title

// Application is what one application used. Its amounts follow the view's measures.
type Application struct {
	Title
	Tenant string
	// Series is the index of its colour in the chart.
	Series  int
	Amounts []string

	sums map[string]decimal.Decimal
	days map[int64]decimal.Decimal
	// unpriced is set if some of its usage has no price.
	unpriced bool
}

// View is a report, ready to show.
type View struct {
	Measures []Measure
	// Charted is the measure of the chart.
	Charted      Measure
	Chart        Chart
	Applications []*Application
	Resources    []Resource
	Gaps         []Gap
	// Unpriced names what the cost leaves out.
	Unpriced []string
}

// Gap is a time in which the meter could not see changes.
type Gap struct{ From, To, Why string }

var gapReasons = map[string]string{
	billingv1.GapBeforeMetering:   "metering had not begun",
	billingv1.GapControllerDown:   "the meter was not running",
	billingv1.GapWatchInterrupted: "the meter could not reach the cluster",
	billingv1.GapEtcdRestored:     "the cluster was restored from a backup",
}

// New lays out a report that is grouped by application with a step of a day. It charts the measure
// with the given key, or else the first.
func New(r *billingv1.UsageReport, measure string, name Namer) *View {
	v := &View{}
	v.addTotals(&r.Report)
	if len(v.Measures) > 0 {
		// A cost that has no figure is nothing to chart.
		chartable := slices.DeleteFunc(slices.Clone(v.Measures), func(m Measure) bool { return m.Total == NoPrice && len(v.Measures) > 1 })
		v.Charted = chartable[max(0, slices.IndexFunc(chartable, func(m Measure) bool { return m.Key == measure }))]
	}
	v.addApplications(&r.Report, name)
	v.Chart = newChart(r, v.Applications, v.Charted)
	for _, gap := range r.Report.Gaps {
		v.Gaps = append(v.Gaps, Gap{Moment(gap.StartTimestamp.Time), Moment(gap.EndTimestamp.Time), cmp.Or(gapReasons[gap.Reason], gap.Reason)})
	}
	return v
}

// Moment spells a time in UTC, which is what days are cut by.
func Moment(t time.Time) string { return t.UTC().Format("2 Jan 15:04:05") }

func (v *View) addTotals(r *billingv1.Report) {
	if r.Currency != "" {
		v.Measures = append(v.Measures, Measure{Key: CostMeasure, Label: "Cost", Unit: r.Currency, Total: Cost(r.Cost, len(r.Unpriced) > 0)})
	}
	v.Unpriced = Labels(r.Unpriced)
	sums := map[string]decimal.Decimal{}
	addTo(sums, r.Totals)
	for _, total := range r.Totals {
		names := wordsFor(total.ResourceType)
		if !slices.ContainsFunc(v.Measures, func(m Measure) bool { return m.Key == total.ResourceType }) {
			v.Measures = append(v.Measures, Measure{Key: total.ResourceType, Label: names.label, Unit: names.unit, Total: format(sums[total.ResourceType])})
		}
		resource := Resource{Label: names.label, Unit: names.unit, Class: total.StorageClass + total.Pool,
			Quantity: format(number(total.Quantity.String())), UnitPrice: total.UnitPrice}
		if total.Cost != "" {
			resource.Cost, resource.UnitPrice = Cost(total.Cost, lacksPrice(r, total)), cmp.Or(total.UnitPrice, "varies")
		}
		v.Resources = append(v.Resources, resource)
	}
}

func addTo(sums map[string]decimal.Decimal, consumptions []billingv1.Consumption) {
	for _, c := range consumptions {
		sums[c.ResourceType] = sums[c.ResourceType].Add(number(c.Quantity.String()))
	}
}

func (v *View) addApplications(r *billingv1.Report, name Namer) {
	type release struct{ tenant, name string }
	byRelease := map[release]*Application{}
	for _, c := range r.Consumers {
		key := release{c.Tenant, c.Application}
		app := byRelease[key]
		if app == nil {
			app = &Application{Title: Title{Name: "No application"}, Tenant: c.Tenant, sums: map[string]decimal.Decimal{}, days: map[int64]decimal.Decimal{}}
			if c.Application != "" {
				app.Title = name(c.Tenant, c.Application)
			}
			byRelease[key], v.Applications = app, append(v.Applications, app)
		}
		app.unpriced = app.unpriced || lacksPrice(r, c.Consumptions...)
		before := app.sums[v.Charted.Key]
		addTo(app.sums, c.Consumptions)
		app.sums[CostMeasure] = app.sums[CostMeasure].Add(number(c.Cost))
		day := c.StartTimestamp.Truncate(oneDay).Unix()
		app.days[day] = app.days[day].Add(app.sums[v.Charted.Key].Sub(before))
	}
	slices.SortStableFunc(v.Applications, func(a, b *Application) int { return b.sums[v.Charted.Key].Cmp(a.sums[v.Charted.Key]) })
	for i, app := range v.Applications {
		app.Series = min(i, maxSeries-1)
		for _, m := range v.Measures {
			app.Amounts = append(app.Amounts, formatPartial(app.sums[m.Key], m.Key == CostMeasure && app.unpriced))
		}
	}
}
