package workloads

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// Confirm returns once everything that happened before the call has been seen. It also tells when a
// watch last caught up after an interruption.
func (t *Tracker) Confirm(ctx context.Context) (resumed time.Time, err error) {
	group, ctx := errgroup.WithContext(ctx)
	for _, f := range t.feeds() {
		group.Go(func() error { return f.Confirm(ctx) })
	}
	if err := group.Wait(); err != nil {
		return time.Time{}, err
	}
	for _, f := range t.inputs {
		if at := f.Resumed(); at.After(resumed) {
			resumed = at
		}
	}
	return resumed, nil
}

// Seal raises the floor. It returns the watermark, up to which Workloads and the outbox hold all usage, and the
// resourceVersion that a cache of Workloads must have reached for that to be true of it.
func (t *Tracker) Seal(floor int64) (complete int64, workloadsVersion string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expire(floor)
	t.floor = max(t.floor, floor)
	complete = t.floor
	for _, since := range t.unsettled {
		complete = min(complete, since)
	}
	return complete, t.workloadsVersion
}

// Archive records every open segment up to a midnight that Seal has returned as complete. From then on,
// a segment that closes needs a record only for the days since.
func (t *Tracker) Archive(ctx context.Context, midnight int64) error {
	var records []chandlerv1.UsageRecord
	t.locked(func() {
		if midnight <= t.archived {
			return
		}
		for e := range t.entries {
			if e.open != nil && e.open.Start < midnight {
				records = append(records, usage.Record(*e.open, t.archived, midnight))
			}
			// These are not in the outbox yet. After a crash they would be open again, and then
			// be recorded only from this midnight on.
			for _, r := range e.closed {
				if r.From < midnight {
					records = append(records, usage.Record(r.Segment, r.From, min(r.End, midnight)))
				}
			}
		}
	})
	if err := t.outbox.Append(ctx, records...); err != nil {
		return err
	}
	t.locked(func() { t.archived = max(t.archived, midnight) })
	return nil
}
