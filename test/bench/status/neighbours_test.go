// Package status measures what telling the truth about applications costs, and how soon it is told.
package status

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

func seconds(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds()
}

// BenchmarkStuckNeighbours times orders of a Postgres on Flux's four workers, alone and beside 20 orders that are stuck.
func BenchmarkStuckNeighbours(b *testing.B) {
	env := testenv.Start(b, testenv.Options{Without: []string{"console"}})
	sound, crowded := env.Namespace(b), env.Namespace(b)
	env.Apply(b, crowded, "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}")
	medianOrder := func(prefix string) float64 {
		var times []float64
		for i := range 7 {
			times = append(times, seconds(func() { apps.Order(b, env, "Postgres", sound, fmt.Sprint(prefix, i), "{}").WaitReady(b) }))
		}
		slices.Sort(times)
		return times[len(times)/2]
	}
	b.ReportMetric(medianOrder("alone"), "order-s")

	var stuck []apps.App
	b.ReportMetric(seconds(func() {
		for i := range 20 {
			stuck = append(stuck, apps.Order(b, env, "Postgres", crowded, fmt.Sprint("stuck", i), "{resources: {cpu: 2}}"))
		}
		for _, app := range stuck {
			widget.Await(b, app, appsv1.PhaseFailed, appsv1.ReasonLimitRangeViolated)
		}
	}), "all-20-causes-s")
	b.ReportMetric(medianOrder("beside"), "order-beside-stuck-s")
	b.ReportMetric(seconds(func() { stuck[0].Edit(b, "{resources: {cpu: 1}}").WaitReady(b) }), "mend-s")
	b.ReportMetric(seconds(func() { stuck[1].Delete(b) }), "delete-s")
	b.ReportMetric(0, "ns/op")
}
