package metering

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/chandler-io/chandler/internal/billing/store"
)

// registerMetrics returns the function that takes the outcome of each round with a store.
func (m *Meter) registerMetrics() (func(*store.Store, error), error) {
	gauge := func(name, help string, value func() float64) error {
		return m.registry.Register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "chandler_metering", Name: name, Help: help}, value))
	}
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Namespace: "chandler_metering", Name: "store_failures_total", Help: "Rounds in which a store did not take or return records.",
	}, []string{"store"})
	err := errors.Join(
		m.registry.Register(failures),
		gauge("outbox_records", "Records that are not yet safe in every store.", func() float64 { return float64(m.outbox.Size()) }),
		gauge("outbox_limit_records", "Records at which Workloads' finalizers begin to hold.", func() float64 { return float64(m.OutboxLimit) }),
		gauge("outbox_age_seconds", "How long the oldest record has waited.", func() float64 { return m.outbox.Age().Seconds() }),
		gauge("watermark_lag_seconds", "Time since completeThrough.", func() float64 { return float64(time.Now().Unix() - m.published.Load()) }),
	)
	return func(s *store.Store, err error) {
		if counter := failures.WithLabelValues(s.String()); err != nil {
			counter.Inc()
		}
	}, err
}
