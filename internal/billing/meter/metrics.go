package meter

import (
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

func (m *Meter) registerMetrics() error {
	var errs []error
	gauge := func(name, help string, labels prometheus.Labels, value func() float64) {
		opts := prometheus.GaugeOpts{Namespace: "chandler_metering", Name: name, Help: help, ConstLabels: labels}
		errs = append(errs, m.registry.Register(prometheus.NewGaugeFunc(opts, value)))
	}
	gauge("outbox_records", "Records that are not yet safe in every store.", nil, func() float64 { return float64(m.outbox.Size()) })
	gauge("outbox_limit_records", "Records at which Workloads' finalizers begin to hold.", nil, func() float64 { return float64(m.OutboxLimit) })
	gauge("outbox_age_seconds", "How long the oldest record has waited.", nil, func() float64 { return m.outbox.Age().Seconds() })
	gauge("watermark_lag_seconds", "Time since completeThrough.", nil, func() float64 { return float64(time.Now().Unix() - m.ledger.watermark()) })
	for _, s := range m.Stores {
		gauge("store_healthy", "1 while a store can answer for today.", prometheus.Labels{"store": s.String()}, func() float64 {
			healthy := func(status chandlerv1.StoreStatus) bool { return status.Name == s.String() && status.Error == "" }
			// The last check is newer than the ledger, and the ledger knows of absences.
			h, ledger := m.health.Load(), m.ledger.written.Load()
			if h != nil && slices.ContainsFunc(h.stores, healthy) && slices.ContainsFunc(ledger.Status.Stores, healthy) {
				return 1
			}
			return 0
		})
	}
	return errors.Join(errs...)
}
