package load

import (
	"cmp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// Subchart is one use of a chart within another.
type Subchart struct {
	// Key is where its values are in its parent's: its alias, or else its name.
	Key string
	// Chart is nil if the parent names the subchart but does not contain it.
	Chart *helmchart.Chart
}

// Subcharts lists the subcharts that a chart names or contains, in order of key.
func Subcharts(chart *helmchart.Chart) []Subchart {
	// Helm loads them in no fixed order.
	contained := slices.SortedFunc(slices.Values(chart.Dependencies()), func(a, b *helmchart.Chart) int {
		return cmp.Or(strings.Compare(a.Name(), b.Name()), strings.Compare(b.Metadata.Version, a.Metadata.Version))
	})
	var subcharts []Subchart
	named := map[string]bool{}
	for _, dependency := range chart.Metadata.Dependencies {
		sub := Subchart{Key: cmp.Or(dependency.Alias, dependency.Name)}
		if i := slices.IndexFunc(contained, func(c *helmchart.Chart) bool { return c.Name() == dependency.Name }); i >= 0 {
			sub.Chart = contained[i]
		}
		subcharts, named[dependency.Name] = append(subcharts, sub), true
	}
	for _, sub := range contained {
		if !named[sub.Name()] {
			subcharts = append(subcharts, Subchart{Key: sub.Name(), Chart: sub})
		}
	}
	slices.SortStableFunc(subcharts, func(a, b Subchart) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(subcharts, func(a, b Subchart) bool { return a.Key == b.Key })
}

// Defaults returns the values of a chart over those of all its subcharts, whether these are on or off. The result
// shares maps with the chart.
func Defaults(chart *helmchart.Chart) map[string]any {
	below := map[string]any{}
	for _, sub := range Subcharts(chart) {
		if sub.Chart != nil {
			below[sub.Key] = Defaults(sub.Chart)
		}
	}
	return loader.MergeMaps(below, chart.Values)
}
