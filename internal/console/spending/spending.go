// Package spending lays out a usage report, by application and day, as tables and a chart.
package spending

import (
	"cmp"
	"slices"
	"strings"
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

// Application is what one application used. Its amounts follow the view's measures.
type Application struct {
	Name, Tenant string
	// Series is the index of its colour in the chart.
	Series  int
	Amounts []string

	sums map[string]decimal.Decimal
	days map[int64]decimal.Decimal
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
}

// Gap is a time in which the meter could not see changes.
type Gap struct{ From, To, Why string }

type resourceWords struct{ label, unit string }

var resourceNames = map[string]resourceWords{
	billingv1.VCPUHours:                {"CPU", "vCPU-hours"},
	billingv1.MemoryGiBHours:           {"Memory", "GiB-hours"},
	billingv1.EphemeralStorageGiBHours: {"Scratch space", "GiB-hours"},
	billingv1.PersistentVolumeGBHours:  {"Storage", "GB-hours"},
	billingv1.IPAddressHours:           {"IP addresses", "address-hours"},
	billingv1.LoadBalancerHours:        {"Load balancers", "balancer-hours"},
	billingv1.PlanMonths:               {"Plans", "months"},
	billingv1.BackupGBHours:            {"Backups", "GB-hours"},
	billingv1.LifetimeHours:            {"Running time", "hours"},
}

var gapReasons = map[string]string{
	billingv1.GapBeforeMetering:   "metering had not begun",
	billingv1.GapControllerDown:   "the meter was not running",
	billingv1.GapWatchInterrupted: "the meter could not reach the cluster",
	billingv1.GapEtcdRestored:     "the cluster was restored from a backup",
}

// New lays out a report that is grouped by application with a step of a day. It charts the measure
// with the given key, or else the first.
func New(r *billingv1.UsageReport, measure string) *View {
	v := &View{}
	v.addTotals(&r.Report)
	if len(v.Measures) > 0 {
		v.Charted = v.Measures[max(0, slices.IndexFunc(v.Measures, func(m Measure) bool { return m.Key == measure }))]
	}
	v.addApplications(r.Report.Consumers)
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
		v.Measures = append(v.Measures, Measure{Key: CostMeasure, Label: "Cost", Unit: r.Currency, Total: format(number(r.Cost))})
	}
	sums := map[string]decimal.Decimal{}
	addTo(sums, r.Totals)
	for _, total := range r.Totals {
		names := cmp.Or(resourceNames[total.ResourceType], resourceWords{total.ResourceType, "unit-hours"})
		if !slices.ContainsFunc(v.Measures, func(m Measure) bool { return m.Key == total.ResourceType }) {
			v.Measures = append(v.Measures, Measure{Key: total.ResourceType, Label: names.label, Unit: names.unit, Total: format(sums[total.ResourceType])})
		}
		resource := Resource{Label: names.label, Unit: names.unit, Class: total.StorageClass + total.Pool,
			Quantity: format(number(total.Quantity.String())), UnitPrice: total.UnitPrice}
		if total.Cost != "" {
			resource.Cost, resource.UnitPrice = format(number(total.Cost)), cmp.Or(total.UnitPrice, "varies")
		}
		v.Resources = append(v.Resources, resource)
	}
}

func addTo(sums map[string]decimal.Decimal, consumptions []billingv1.Consumption) {
	for _, c := range consumptions {
		sums[c.ResourceType] = sums[c.ResourceType].Add(number(c.Quantity.String()))
	}
}

func (v *View) addApplications(consumers []billingv1.Consumer) {
	type name struct{ tenant, application string }
	byName := map[name]*Application{}
	for _, c := range consumers {
		key := name{c.Tenant, c.Application}
		app := byName[key]
		if app == nil {
			app = &Application{Name: cmp.Or(c.Application, "No application"), Tenant: c.Tenant,
				sums: map[string]decimal.Decimal{}, days: map[int64]decimal.Decimal{}}
			byName[key], v.Applications = app, append(v.Applications, app)
		}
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
			app.Amounts = append(app.Amounts, format(app.sums[m.Key]))
		}
	}
}

// number reads one of a report's decimals. An absent one is zero.
func number(text string) decimal.Decimal {
	n, _ := decimal.NewFromString(text)
	return n
}

// format rounds to hundredths, but never shows something as nothing.
func format(n decimal.Decimal) string {
	if n.IsPositive() && n.Round(2).IsZero() {
		return "< 0.01"
	}
	return grouped(n.StringFixed(2))
}

func grouped(digits string) string {
	end := strings.IndexByte(digits+".", '.')
	for i := end - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
