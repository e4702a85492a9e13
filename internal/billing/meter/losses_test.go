package meter

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

// heldRecords is a store whose exports end in err.
type heldRecords struct {
	records []chandlerv1.UsageRecord
	err     error
}

func (heldRecords) String() string { return "store" }

func (heldRecords) Settings(context.Context) (victoria.Settings, error) {
	return victoria.Settings{}, nil
}

func (s heldRecords) Read(_ context.Context, _ usage.Scope, _, _ int64, yield func(chandlerv1.UsageRecord) error) error {
	for _, r := range s.records {
		if err := yield(r); err != nil {
			return err
		}
	}
	return s.err
}

func (s heldRecords) Holds(_ context.Context, records []chandlerv1.UsageRecord) (bool, error) {
	return slices.Contains(s.records, records[0]), nil
}

func pod(name string, start, end int64) chandlerv1.UsageRecord {
	return usage.Record(chandlerv1.Segment{Format: 1, Start: start, Tenant: "a", Workload: name, UID: name}, 0, end)
}

func TestReadingBackAStore(t *testing.T) {
	yesterday := usage.Midnight(time.Now().Unix()) - usage.Day
	early, late := pod("early", yesterday+10, yesterday+20), pod("late", yesterday+30, yesterday+40)
	for name, c := range map[string]struct {
		store           heldRecords
		counted, losses int
		closes          bool
	}{
		"whole":                  {heldRecords{records: []chandlerv1.UsageRecord{early, late}}, 2, 0, true},
		"restored from a backup": {heldRecords{records: []chandlerv1.UsageRecord{early}}, 1, 1, true},
		"breaking off":           {heldRecords{records: []chandlerv1.UsageRecord{early}, err: errors.New("reset")}, 0, 0, false},
	} {
		var days openDays
		var status chandlerv1.LedgerStatus
		err := days.read(t.Context(), c.store, yesterday, &late)
		days.noteLosses(&status) // the write of this ledger fails
		days.forgetLosses(days.noteLosses(&status))
		closes := len(days.markers(yesterday, yesterday+usage.Day)) > 0
		if !errors.Is(err, c.store.err) || days.counter.Len() != c.counted || closes != c.closes || len(days.losses) > 0 {
			t.Errorf("%s: error %v, %d records counted, closes %v, %d losses left", name, err, days.counter.Len(), closes, len(days.losses))
		}
		if len(status.Absences) != c.losses || isAbsent(&status, "store", yesterday, yesterday+usage.Day) != (c.losses > 0) {
			t.Errorf("%s: the absences are %+v", name, status.Absences)
		}
	}
}

func TestALossCostsNoLaterDay(t *testing.T) {
	const day = 20_000 * usage.Day
	ledger := &chandlerv1.UsageLedger{}
	h := health{stores: []chandlerv1.StoreStatus{{Name: "store"}}, lacks: []*chandlerv1.UsageRecord{new(pod("a", day+10, day+20))}}
	// The day is still open for some seconds after its end.
	for _, now := range []int64{day + 100, day + 200, day + usage.Day + 2} {
		h.applyTo(ledger, day, now)
	}
	if absences := ledger.Status.Absences; len(absences) != 1 || absences[0].Until.Unix() != day+usage.Day {
		t.Errorf("the absences are %+v", absences)
	}
}
