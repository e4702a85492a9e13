package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

const shipEvery = 2 * time.Second

var errDropped = errors.New("the store took records and does not return them; sending them again")

// store is what an Outbox needs of a victoria.Store.
type store interface {
	fmt.Stringer
	Push(context.Context, []chandlerv1.UsageRecord) error
	Holds(context.Context, []chandlerv1.UsageRecord) (bool, error)
	Settings(context.Context) (victoria.Settings, error)
}

// delivery is how far a batch has come in one store.
//
// A store acknowledges samples, and even returns them, while they are only in memory. So a batch is
// read back twice, further apart than the store's flush time. If the store kept running in between, it
// has flushed them; if it was restarted, the second answer came from its disk.
type delivery struct {
	records int // the batch's length when it was sent
	pushed  time.Time
	seen    time.Time
	safe    bool
}

// Ship delivers batches and removes those that are safe in every store, until ctx ends.
func (o *Outbox) Ship(ctx context.Context) {
	var all sync.WaitGroup
	for _, s := range o.stores {
		all.Go(func() {
			var logged time.Time
			wait.UntilWithContext(ctx, func(ctx context.Context) {
				err := errors.Join(o.shipTo(ctx, s), o.trim(ctx))
				if err != nil && ctx.Err() == nil && time.Since(logged) > time.Minute {
					logged = time.Now()
					klog.FromContext(ctx).Error(err, "Usage records are waiting in the outbox", "store", s.String(), "records", o.Size())
				}
			}, shipEvery)
		})
	}
	all.Wait()
}

func (o *Outbox) shipTo(ctx context.Context, s store) error {
	o.mu.Lock()
	err := o.load(ctx)
	batches := slices.Clone(o.batches)
	o.mu.Unlock()
	if err != nil {
		return err
	}
	var dropped error
	for _, b := range batches {
		o.mu.Lock()
		records, d := b.object.Records, b.sent[s]
		o.mu.Unlock()
		d, err := step(ctx, s, records, d)
		if errors.Is(err, errDropped) {
			dropped = err
		} else if err != nil {
			return err
		}
		o.mu.Lock()
		b.sent[s] = d
		o.mu.Unlock()
	}
	return dropped
}

// step does what is due for one batch in one store.
func step(ctx context.Context, s store, records []chandlerv1.UsageRecord, d delivery) (delivery, error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	if d.records != len(records) {
		err := s.Push(ctx, records)
		return delivery{records: len(records), pushed: time.Now()}, err
	}
	if d.safe || time.Since(d.pushed) < victoria.Visible {
		return d, nil
	}
	settings, err := s.Settings(ctx)
	if err != nil {
		return d, err
	}
	if !d.seen.IsZero() && time.Since(d.seen) < max(victoria.Hidden, 2*settings.Flush+5*time.Second) {
		return d, nil
	}
	held, err := s.Holds(ctx, records)
	switch {
	case err != nil:
		return d, err
	case held && d.seen.IsZero():
		d.seen = time.Now()
	case held:
		d.safe = true
	case time.Since(d.pushed) > victoria.Visible+victoria.Hidden:
		return delivery{}, errDropped
	}
	return d, nil
}

// trim removes batches strictly in order, so that a marker never outstays a record of its day.
func (o *Outbox) trim(ctx context.Context) error {
	for {
		if removed, err := o.trimOne(ctx); !removed {
			return err
		}
	}
}

func (o *Outbox) trimOne(ctx context.Context) (bool, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.loaded || len(o.batches) == 0 || !o.safe(o.batches[0]) {
		return false, nil
	}
	first := o.batches[0].object
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	if err := o.api.remove(ctx, first); err != nil {
		o.loaded = false
		return false, err
	}
	for _, r := range slices.Backward(first.Records) {
		if r.Subject == chandlerv1.SubjectSegment && r.From < r.End {
			o.delivered.Store(&r)
			break
		}
	}
	o.batches = slices.Delete(o.batches, 0, 1)
	o.measure()
	return true, nil
}

// safe tells whether every store has all of a batch on disk.
func (o *Outbox) safe(b *batch) bool {
	for _, s := range o.stores {
		if d := b.sent[s]; !d.safe || d.records != len(b.object.Records) {
			return false
		}
	}
	return true
}
