package victoria

import (
	"context"
	"errors"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// watermarkMetric has a sample for each watermark that was in the ledger. The timestamp is the watermark,
// and the value is when the controller that set it had started. It is what shows a restore of etcd.
const watermarkMetric = metricPrefix + "watermark"

// clockSkew is how far the clock of an earlier controller may have been ahead.
const clockSkew = 10 * 60

var errFound = errors.New("found")

// PushWatermark sends a watermark, which must already be in the ledger.
func (s *Store) PushWatermark(ctx context.Context, watermark, started int64) error {
	return s.send(ctx, []series{{
		Metric: labels{Name: watermarkMetric, Format: chandlerv1.UsageFormat},
		Values: []int64{started}, Timestamps: []int64{watermark * 1000},
	}})
}

// WatermarkPast returns a watermark after t.From that was set by a controller which started before t.At.
// It returns zero if the store holds none.
func (s *Store) WatermarkPast(ctx context.Context, t usage.Takeover) (watermark int64, err error) {
	settings, err := s.Settings(ctx)
	if err != nil {
		return 0, err
	}
	start, end := max(t.From+1, settings.FirstDay(time.Now())), t.At+clockSkew
	if start >= end {
		return 0, nil
	}
	err = s.export(ctx, []string{watermarkMetric}, start, end, func(line *series) error {
		for i, timestamp := range line.Timestamps[:min(len(line.Timestamps), len(line.Values))] {
			if timestamp/1000 > t.From && line.Values[i] < t.At {
				watermark = timestamp / 1000
				return errFound
			}
		}
		return nil
	})
	if errors.Is(err, errFound) || errors.Is(err, ErrRetention) {
		err = nil
	}
	return watermark, err
}
