package workloads

import (
	"github.com/prometheus/client_golang/prometheus"
)

var allocated = prometheus.NewDesc("chandler_allocated",
	"What Workloads hold now, in cores, bytes or pieces. The resource workloads counts them.",
	[]string{"tenant", "application", "kind", "type", "resource"}, nil)

// allocation is the labels of one series.
type allocation struct{ tenant, application, kind, typ, resource string }

// Describe implements prometheus.Collector.
func (t *Tracker) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- allocated }

// Collect implements prometheus.Collector.
func (t *Tracker) Collect(metrics chan<- prometheus.Metric) {
	sums := map[allocation]float64{}
	t.locked(func() {
		now := t.now()
		for e := range t.entries {
			if e.role == nil || !e.source.holding() || e.source.overdue(now) {
				continue
			}
			add := func(resource string, amount float64) {
				sums[allocation{e.ns.name, e.role.release, e.role.kind, e.role.typ, resource}] += amount
			}
			add("workloads", 1)
			for name, quantity := range e.source.resources {
				add(string(name), quantity.AsApproximateFloat64())
			}
		}
	})
	for a, sum := range sums {
		metrics <- prometheus.MustNewConstMetric(allocated, prometheus.GaugeValue, sum, a.tenant, a.application, a.kind, a.typ, a.resource)
	}
}
