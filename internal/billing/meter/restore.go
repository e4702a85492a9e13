package meter

import (
	"context"
	"sync"
	"time"

	"k8s.io/klog/v2"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

// restoreCheck asks each store whether a takeover of the ledger followed a restore of etcd. Metering does not wait
// for the answers. The takeovers stay on the ledger until all are in, and meanwhile reports ask for themselves.
type restoreCheck struct {
	takeovers []usage.Takeover

	mu      sync.Mutex
	waiting int // stores that have not answered
	gaps    []chandlerv1.UsageRecord
}

// ask returns nil once a store has answered for every takeover.
func (c *restoreCheck) ask(ctx context.Context, s *victoria.Store) error {
	var gaps []chandlerv1.UsageRecord
	for _, t := range c.takeovers {
		watermark, err := s.WatermarkPast(ctx, t)
		if err != nil {
			return err
		}
		if watermark != 0 {
			klog.FromContext(ctx).Error(errRestored, "Usage reports on this span are refused until it is accepted",
				"from", time.Unix(t.From, 0), "until", time.Unix(t.At, 0), "annotation", usage.AcceptedAnnotation)
			gaps = append(gaps, t.RestoreGap())
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.gaps = append(c.gaps, gaps...)
	c.waiting--
	return nil
}

// collect returns the gaps that were found since the last call, and the takeovers that must stay on
// the ledger once those gaps are in the outbox.
func (c *restoreCheck) collect() (gaps []chandlerv1.UsageRecord, open []usage.Takeover) {
	c.mu.Lock()
	defer c.mu.Unlock()
	gaps, c.gaps = c.gaps, nil
	if c.waiting > 0 {
		open = c.takeovers
	}
	return gaps, open
}

// copyWatermark sends a watermark to the stores, where it outlasts a restore of etcd. It waits for none of
// them and ignores a failure: the next watermark follows in seconds, and says all that this one does.
func (m *Meter) copyWatermark(ctx context.Context, watermark int64) {
	for _, s := range m.Stores {
		go func() {
			ctx, cancel := context.WithTimeout(ctx, checkEvery)
			defer cancel()
			_ = s.PushWatermark(ctx, watermark, m.ledger.started)
		}()
	}
}
