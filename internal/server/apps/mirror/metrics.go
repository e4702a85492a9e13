package mirror

import (
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

type relistReason string

const (
	relistAtStart  relistReason = "start"
	relistExpired  relistReason = "expired"
	relistRestored relistReason = "restored"
)

var (
	watching = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "chandler_mirror_watching", Help: "1 while the watch of HelmReleases works.",
	})
	watchFailures = metrics.NewCounter(&metrics.CounterOpts{
		Name: "chandler_mirror_watch_failures_total", Help: "Interruptions of the watch, and failed tries to resume it.",
	})
	relists = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "chandler_mirror_relists_total", Help: "Times that the mirror was filled anew.",
	}, []string{"reason"})
	releaseCount = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "chandler_mirror_releases", Help: "Applications' HelmReleases in the mirror.",
	})
	historyBytes = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "chandler_mirror_history_bytes", Help: "Size of the past revisions that are kept for watches and pages.",
	})
	watchersCutOff = metrics.NewCounter(&metrics.CounterOpts{
		Name: "chandler_mirror_watchers_cut_off_total", Help: "Clients' watches that were ended because they did not keep up.",
	})
	proofs = metrics.NewCounterVec(&metrics.CounterOpts{
		Name: "chandler_mirror_proofs_total", Help: "Lists that were shown to be current, by marker or by census.",
	}, []string{"by"})
)

// RegisterMetrics adds the mirror's metrics to those that the server serves. Call it once, before Start.
func RegisterMetrics() {
	legacyregistry.MustRegister(watching, watchFailures, relists, releaseCount, historyBytes, watchersCutOff, proofs)
}

// measure sets the gauges of size. The caller holds the lock.
func (m *Mirror) measure() {
	count := 0
	for kind, log := range m.kinds {
		if kind != "" {
			count += len(log.sorted)
		}
	}
	releaseCount.Set(float64(count))
	historyBytes.Set(float64(m.budget.total))
}
