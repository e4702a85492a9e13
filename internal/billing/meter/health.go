package meter

import (
	"context"
	"errors"
	"sync"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

const checkEvery = 10 * time.Second

// checkStores finds a store that is down or empty before a report does, which would just use another.
func (m *Meter) checkStores(ctx context.Context) {
	health := make([]chandlerv1.StoreStatus, len(m.Stores))
	var checks sync.WaitGroup
	for i, s := range m.Stores {
		checks.Go(func() {
			health[i].Name = s.String()
			if err := m.checkStore(ctx, s, &health[i]); err != nil {
				health[i].Error = err.Error()
			}
		})
	}
	checks.Wait()
	m.health.Store(&health)
}

func (m *Meter) checkStore(ctx context.Context, s *victoria.Store, status *chandlerv1.StoreStatus) error {
	ctx, cancel := context.WithTimeout(ctx, checkEvery)
	defer cancel()
	settings, err := s.Settings(ctx)
	if err != nil {
		return err
	}
	status.RetentionDays = int32(settings.Retention / (24 * time.Hour))
	today := usage.Midnight(time.Now().Unix())
	delivered := m.outbox.MarkedThrough() > today && !m.outbox.Marking()
	held, err := s.Holds(ctx, []chandlerv1.UsageRecord{usage.Marker(today, today+usage.Day)})
	if err == nil && delivered && !held {
		return errors.New("it has lost its records, or was added today")
	}
	return err
}
