package meter

import (
	"context"
	"fmt"
	"sync"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

// openDays counts the usage of the days that are not closed yet, for their tallies. Records are counted as they
// pass through the outbox, so the tallies include those that a store loses later in the day. What earlier
// controllers have shipped is read back from the stores.
type openDays struct {
	mu       sync.Mutex
	counter  usage.Counter
	readBack bool // from at least one store
	// losses are absences that have yet to reach the ledger.
	losses []chandlerv1.Absence
}

func (d *openDays) add(records ...chandlerv1.UsageRecord) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i := range records {
		d.counter.Add(&records[i])
	}
}

// readableStore is what reading back needs of a store.
type readableStore interface {
	fmt.Stringer
	Settings(ctx context.Context) (victoria.Settings, error)
	Read(ctx context.Context, scope usage.Scope, from, end int64, yield func(chandlerv1.UsageRecord) error) error
	Holds(ctx context.Context, records []chandlerv1.UsageRecord) (bool, error)
}

// read counts what a store holds from a midnight on. delivered, if it is not nil, is a record that the store has
// had. If it is gone, so may others be, and tallies made from what is left would vouch for too little.
func (d *openDays) read(ctx context.Context, s readableStore, from int64, delivered *chandlerv1.UsageRecord) error {
	settings, err := s.Settings(ctx)
	if err != nil {
		return err
	}
	now := time.Now()
	from = min(max(from, settings.FirstDay(now)), now.Unix())
	var found usage.Counter
	err = s.Read(ctx, usage.Scope{}, from, now.Unix()+1, func(r chandlerv1.UsageRecord) error {
		found.Add(&r)
		return nil
	})
	whole := true
	if err == nil && delivered != nil && delivered.End > from {
		whole, err = s.Holds(ctx, []chandlerv1.UsageRecord{*delivered})
	}
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counter.Merge(&found)
	d.readBack = true
	if !whole {
		d.losses = append(d.losses, absenceThroughToday(s.String(), from, now.Unix()))
	}
	return nil
}

// noteLosses gives the stores that were read back incomplete an absence, and returns how many there are. The
// write that closes a day must carry them: after it, nobody looks for the record that showed the loss.
func (d *openDays) noteLosses(status *chandlerv1.LedgerStatus) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, loss := range d.losses {
		if !isAbsent(status, loss.Store, loss.From.Unix(), loss.Until.Unix()) {
			status.Absences = append(status.Absences, loss)
		}
	}
	return len(d.losses)
}

// forgetLosses drops the first n, which are in the ledger. An operator may remove them from there.
func (d *openDays) forgetLosses(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.losses = d.losses[n:]
}

// markers returns what closes the days between two midnights, or nothing while no store has been read back.
func (d *openDays) markers(from, end int64) []chandlerv1.UsageRecord {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.readBack {
		return nil
	}
	return d.counter.Close(from, end)
}

func (d *openDays) forget(midnight int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counter.Forget(midnight)
}

// firstOpenDay returns the midnight that starts the first metered day which is not closed.
func (m *Meter) firstOpenDay() int64 {
	return max(m.archived, usage.Midnight(m.ledger.object.Status.MeteringSince.Unix()))
}

// countOpenDays starts the count afresh. The outbox adds to it from now on.
func (m *Meter) countOpenDays(ctx context.Context) {
	days, from := &openDays{}, m.firstOpenDay()
	m.days.Store(days)
	notes, _ := usage.NotesOf(m.ledger.object) // this process has just written them
	if !usage.Expected(m.ledger.object, notes.Delivered) {
		notes.Delivered = nil
	}
	m.askEachStore(ctx, func(ctx context.Context, s *victoria.Store) error { return days.read(ctx, s, from, notes.Delivered) })
}

// closeDays records the open segments up to a midnight, and then closes the days before it. Open segments
// are safe on their Workloads, so this waits while the outbox is short of room.
func (m *Meter) closeDays(ctx context.Context, midnight int64) error {
	if midnight <= m.archived || m.outbox.Size() > m.OutboxLimit/2 {
		return nil
	}
	if err := m.tracker.Archive(ctx, midnight); err != nil {
		return err
	}
	days := m.days.Load()
	if from := m.firstOpenDay(); from < midnight {
		// The tallies must include the batches that an earlier controller left.
		if err := m.outbox.Load(ctx); err != nil {
			return err
		}
		markers := days.markers(from, midnight)
		if len(markers) == 0 {
			return nil
		}
		if err := m.outbox.Append(ctx, markers...); err != nil {
			return err
		}
	}
	days.forget(midnight)
	m.archived = midnight
	return nil
}
