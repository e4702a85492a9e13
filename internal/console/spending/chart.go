package spending

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

const (
	oneDay = 24 * time.Hour
	// maxSeries is the number of colours. The smallest applications share the last.
	maxSeries = 7
	// maxLabels is how many dates fit under the chart on a phone.
	maxLabels = 5
)

// Percent is a position in the plot, from its top left corner.
type Percent float64

func (p Percent) String() string { return fmt.Sprintf("%.3f%%", float64(p)) }

// Chart is a stacked bar for each day.
type Chart struct {
	Days   []Day
	Ticks  []Tick
	Legend []string
}

// Tick is a line across the plot.
type Tick struct {
	Y     Percent
	Label string
}

// Day is one column of the plot.
type Day struct {
	Date, Total string
	// X and Width are those of the column; the bar is centred in it.
	X, Width, Middle, BarX, BarWidth, Top, Height Percent
	Parts                                         []Part
	Labelled                                      bool
	// Provisional is true if some of the day may still change, and Gap if the meter missed some of it.
	Provisional, Gap bool
}

// Part is one series' share of a day.
type Part struct {
	Series       int
	Name, Amount string
	Y, Height    Percent
}

func newChart(r *billingv1.UsageReport, apps []*Application, measure Measure) Chart {
	var chart Chart
	for _, app := range apps[:min(len(apps), maxSeries)] {
		chart.Legend = append(chart.Legend, tellApart(app, apps))
	}
	if len(apps) > maxSeries {
		chart.Legend[maxSeries-1] = fmt.Sprintf("%d others", len(apps)-maxSeries+1)
	}
	var stacks [][maxSeries]decimal.Decimal
	var highest float64
	end := r.Query.EndTimestamp.Time
	for start := r.Query.StartTimestamp.UTC().Truncate(oneDay); start.Before(end); start = start.Add(oneDay) {
		var stack [maxSeries]decimal.Decimal
		for _, app := range apps {
			stack[app.Series] = stack[app.Series].Add(app.days[start.Unix()])
		}
		total := decimal.Sum(decimal.Zero, stack[:]...)
		stacks, highest = append(stacks, stack), max(highest, total.InexactFloat64())
		chart.Days = append(chart.Days, Day{
			Date: start.Format("2 Jan"), Total: format(total) + " " + measure.Unit,
			Provisional: r.Report.Provisional && start.Add(oneDay).After(r.Report.CompleteThrough.Time),
			Gap: slices.ContainsFunc(r.Report.Gaps, func(g billingv1.Gap) bool {
				return g.StartTimestamp.Before(start.Add(oneDay)) && g.EndTimestamp.After(start)
			}),
		})
	}
	top := chart.addTicks(highest)
	for i, stack := range stacks {
		chart.draw(i, stack, top)
	}
	return chart
}

// tellApart returns an application's name, with what sets it apart from others of that name.
func tellApart(app *Application, all []*Application) string {
	name := app.Name
	if slices.ContainsFunc(all, func(other *Application) bool {
		return other != app && other.Name == app.Name && other.Tenant == app.Tenant
	}) {
		name += " (" + app.Note + ")"
	}
	if slices.ContainsFunc(all, func(other *Application) bool { return other.Name == app.Name && other.Tenant != app.Tenant }) {
		name += " in " + app.Tenant
	}
	return name
}

// addTicks chooses round values that reach the highest bar, and returns the last.
func (c *Chart) addTicks(highest float64) float64 {
	if highest <= 0 {
		highest = 1
	}
	exponent := int32(math.Floor(math.Log10(highest / 4)))
	step := decimal.New(1, exponent)
	for _, factor := range []int64{2, 5, 10} {
		if step.InexactFloat64()*4 < highest {
			step = decimal.New(factor, exponent)
		}
	}
	count := int64(math.Ceil(highest / step.InexactFloat64()))
	for i := range count + 1 {
		c.Ticks = append(c.Ticks, Tick{Y: 100 - 100*Percent(i)/Percent(count), Label: grouped(step.Mul(decimal.NewFromInt(i)).String())})
	}
	return step.InexactFloat64() * float64(count)
}

func (c *Chart) draw(i int, stack [maxSeries]decimal.Decimal, top float64) {
	day, every := &c.Days[i], (len(c.Days)+maxLabels-1)/maxLabels
	day.Width = 100 / Percent(len(c.Days))
	day.X, day.BarWidth = day.Width*Percent(i), min(day.Width*0.7, 8)
	day.Middle = day.X + day.Width/2
	day.BarX, day.Top, day.Labelled = day.Middle-day.BarWidth/2, 100, i%every == every/2
	for series, amount := range stack {
		if amount.IsPositive() {
			height := Percent(100 * amount.InexactFloat64() / top)
			day.Top, day.Height = day.Top-height, day.Height+height
			day.Parts = append(day.Parts, Part{Series: series, Name: c.Legend[series], Amount: format(amount), Y: day.Top, Height: height})
		}
	}
}
