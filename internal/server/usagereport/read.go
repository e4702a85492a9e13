package usagereport

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/report"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/billing/victoria"
)

// gathered is the part of the usage that is still in etcd.
type gathered struct {
	query   billingv1.Query
	scope   usage.Scope
	now     time.Time
	ledger  chandlerv1.LedgerStatus
	records [][]chandlerv1.UsageRecord
}

// gather reads the ledger, the open segments and the outbox, in that order and before any store.
// Records move the same way, so one that is on the move is seen twice rather than never.
func (r *REST) gather(ctx context.Context, query billingv1.Query) (*gathered, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	g := &gathered{query: query, scope: report.ScopeOf(query), now: time.Now()}
	ledger := &chandlerv1.UsageLedger{}
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: r.namespace, Name: chandlerv1.LedgerName}, ledger); apierrors.IsNotFound(err) {
		return nil, errors.New("metering has not begun: the controller has not yet run with a usage store")
	} else if err != nil {
		return nil, fmt.Errorf("reading the usage ledger: %w", err)
	}
	g.ledger = ledger.Status
	open, err := r.open.read(ctx, g.scope, g.ledger, g.now.Unix())
	if err != nil {
		return nil, err
	}
	batches, err := r.outbox.Read(ctx)
	if err != nil {
		return nil, err
	}
	g.records = append(g.records, open, []chandlerv1.UsageRecord{usage.Gap(billingv1.GapBeforeMetering, 0, g.ledger.MeteringSince.Unix())})
	for _, batch := range batches {
		g.records = append(g.records, batch.Records)
	}
	return g, nil
}

// complete adds the records of the first store that has them all, beginning with the last one that did.
func (r *REST) complete(ctx context.Context, g *gathered) (*report.Builder, error) {
	var failures []string
	var tooEarly error
	first := int(r.preferred.Load())
	for i := range r.stores {
		index := (first + i) % len(r.stores)
		builder, err := g.with(ctx, r.stores[index])
		if err == nil {
			r.preferred.Store(int32(index))
			return builder, nil
		}
		if _, ok := errors.AsType[*report.TooLargeError](err); ok {
			return nil, err
		}
		if _, ok := errors.AsType[*field.Error](err); ok {
			tooEarly = err
		} else {
			failures = append(failures, fmt.Sprintf("usage store %s: %v", r.stores[index], err))
		}
	}
	if len(failures) == 0 {
		return nil, tooEarly
	}
	return nil, errors.New(strings.Join(failures, "; "))
}

func (g *gathered) with(ctx context.Context, s *victoria.Store) (*report.Builder, error) {
	start, end := g.query.StartTimestamp.Unix(), g.query.EndTimestamp.Unix()
	settings, err := s.Settings(ctx)
	if err != nil {
		return nil, err
	}
	if first := settings.FirstDay(g.now); start < first {
		return nil, g.tooEarly("start on " + usage.Date(first) + " or later")
	}
	for _, a := range g.ledger.Absences {
		if a.Store == s.String() && end > a.From.Unix() && (a.Until == nil || start < a.Until.Unix()) {
			return nil, fmt.Errorf("it was off the list of stores and missed records from %s on; see status.absences in the UsageLedger", usage.Date(a.From.Unix()))
		}
	}
	builder := report.NewBuilder(g.query)
	for _, records := range g.records {
		for _, record := range records {
			if err := builder.Add(record); err != nil {
				return nil, err
			}
		}
	}
	if end > g.ledger.ArchivedThrough.Unix() {
		end += usage.Day // for its marker
	}
	// No record lies in the future, and a store may refuse to look there.
	latest := max(g.now.Unix(), g.ledger.MarkedThrough.Unix())
	if err := s.Read(ctx, g.scope, min(start, latest-1), min(end, latest), builder.Add); errors.Is(err, victoria.ErrRetention) {
		return nil, g.tooEarly("start later")
	} else if err != nil {
		return nil, err
	}
	if day, found := builder.Unmarked(g.ledger); found {
		return nil, fmt.Errorf("it has lost the records of %s, or was added later; restore it, or set query.startTimestamp to %s or later",
			usage.Date(day), usage.Date(day+usage.Day))
	}
	return builder, nil
}

func (g *gathered) tooEarly(advice string) error {
	return field.Invalid(field.NewPath("query", "startTimestamp"), g.query.StartTimestamp.Format(time.RFC3339),
		"is before the retention of the usage store; "+advice)
}

// prices returns nil when there is no price list.
func (r *REST) prices(ctx context.Context) (*report.Prices, error) {
	list := &chandlerv1.PriceList{}
	if err := r.client.Get(ctx, client.ObjectKey{Name: chandlerv1.PriceListName}, list); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the price list: %w", err)
	}
	prices, err := report.NewPrices(list.Spec)
	if err != nil {
		return nil, fmt.Errorf("PriceList %s: %w", list.Name, err)
	}
	return prices, nil
}
