package meter

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

const checkEvery = 10 * time.Second

var errLost = errors.New("it has lost records, or was added today")

// health is the outcome of one check of all stores.
//
// A day's tallies show a loss only once the day is closed. Until then the ledger names one record that
// every store has had, and each report looks for it. The ledger moves on to a newer record only after every
// store has been asked for the older one, and a store without it gets an absence in the same write.
type health struct {
	stores []chandlerv1.StoreStatus
	// lacks holds, for each store, a record that it has had and lost, or nil.
	lacks []*chandlerv1.UsageRecord
	// delivered is the record for the ledger to name.
	delivered *chandlerv1.UsageRecord
}

// checkStores finds a store that is down or has lost records before a report does, which would just use another.
func (m *Meter) checkStores(ctx context.Context) {
	ledger := m.ledger.written.Load()
	notes, _ := usage.NotesOf(ledger) // damaged notes are replaced by the next write
	newest := m.outbox.Delivered()
	expected := slices.DeleteFunc([]*chandlerv1.UsageRecord{newest, notes.Delivered}, func(r *chandlerv1.UsageRecord) bool {
		return !usage.Expected(ledger, r)
	})
	h := &health{stores: make([]chandlerv1.StoreStatus, len(m.Stores)), lacks: make([]*chandlerv1.UsageRecord, len(m.Stores))}
	errs := make([]error, len(m.Stores))
	var checks sync.WaitGroup
	for i, s := range m.Stores {
		checks.Go(func() {
			h.stores[i].Name = s.String()
			h.lacks[i], errs[i] = m.checkStore(ctx, s, expected, &h.stores[i])
			if errs[i] != nil {
				h.stores[i].Error = errs[i].Error()
			}
		})
	}
	checks.Wait()
	h.delivered = notes.Delivered
	unanswered := func(err error) bool { return err != nil && !errors.Is(err, errLost) }
	if newest != nil && !slices.ContainsFunc(errs, unanswered) {
		h.delivered = newest
	}
	m.health.Store(h)
}

func (m *Meter) checkStore(ctx context.Context, s *victoria.Store, expected []*chandlerv1.UsageRecord, status *chandlerv1.StoreStatus) (lacks *chandlerv1.UsageRecord, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkEvery)
	defer cancel()
	settings, err := s.Settings(ctx)
	if err != nil {
		return nil, err
	}
	status.RetentionDays = int32(settings.Retention / (24 * time.Hour))
	for _, r := range expected {
		held, err := s.Holds(ctx, []chandlerv1.UsageRecord{*r})
		if err != nil {
			return nil, err
		}
		if !held {
			return r, errLost
		}
	}
	today := usage.Midnight(time.Now().Unix())
	delivered := m.outbox.MarkedThrough() > today && !m.outbox.Marking()
	held, err := s.Holds(ctx, []chandlerv1.UsageRecord{usage.Marker(today, today+usage.Day)})
	if err == nil && delivered && !held {
		return nil, errLost
	}
	return nil, err
}

// applyTo puts the outcome into a ledger. from is the first day that a store which lacks a record cannot answer for.
func (h *health) applyTo(ledger *chandlerv1.UsageLedger, from, now int64) {
	status := &ledger.Status
	status.Stores = slices.Clone(h.stores)
	for i, s := range h.stores {
		// An absence that covers the lost record is enough, even if it ended a moment ago, at midnight.
		if usage.Expected(ledger, h.lacks[i]) && !isAbsent(status, s.Name, from, h.lacks[i].End) {
			status.Absences = append(status.Absences, absenceThroughToday(s.Name, from, max(now, h.lacks[i].End-1)))
		}
		if isAbsent(status, s.Name, from, now+1) && s.Error == "" {
			status.Stores[i].Error = "it has lost or missed records of today; see status.absences in the UsageLedger"
		}
	}
}

// isAbsent tells whether one absence of a store that is on the list covers a span.
func isAbsent(status *chandlerv1.LedgerStatus, store string, from, end int64) bool {
	return slices.ContainsFunc(status.Absences, func(a chandlerv1.Absence) bool {
		return a.Store == store && a.From.Unix() <= from && a.Until != nil && a.Until.Unix() >= end
	})
}

func absenceThroughToday(store string, from, now int64) chandlerv1.Absence {
	return chandlerv1.Absence{Store: store, From: metav1.Unix(from, 0), Until: new(metav1.Unix(usage.Midnight(now)+usage.Day, 0))}
}

// askEachStore calls ask for each store in the background, until it has returned nil for that store.
// checkStores reports the stores that do not answer.
func (m *Meter) askEachStore(ctx context.Context, ask func(context.Context, *victoria.Store) error) {
	for _, s := range m.Stores {
		go func() {
			_ = wait.PollUntilContextCancel(ctx, pause, true, func(ctx context.Context) (bool, error) {
				ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
				defer cancel()
				return ask(ctx, s) == nil, nil
			})
		}()
	}
}
