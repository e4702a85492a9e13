package usagereport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	tenure  tenure
	now     time.Time
	ledger  *chandlerv1.UsageLedger
	notes   usage.LedgerNotes
	records [][]chandlerv1.UsageRecord
}

// gather reads the ledger, the open segments and the outbox, in that order and before any store.
// Records move the same way, so one that is on the move is seen twice rather than never.
func (r *REST) gather(ctx context.Context, query billingv1.Query) (*gathered, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	g := &gathered{query: query, scope: report.ScopeOf(query), now: time.Now()}
	var err error
	if g.ledger, err = r.readLedger(ctx); err != nil {
		return nil, err
	}
	if g.notes, err = usage.NotesOf(g.ledger); err != nil {
		return nil, err
	}
	status := g.ledger.Status
	open, err := r.open.read(ctx, g.scope, status, g.now.Unix())
	if err != nil {
		return nil, err
	}
	batches, err := r.outbox.Read(ctx, status.Holder)
	if err != nil {
		return nil, err
	}
	g.records = append(g.records, open, []chandlerv1.UsageRecord{usage.Gap(billingv1.GapBeforeMetering, 0, status.MeteringSince.Unix())})
	for _, batch := range batches {
		g.records = append(g.records, batch.Records)
	}
	return g, nil
}

func (r *REST) readLedger(ctx context.Context) (*chandlerv1.UsageLedger, error) {
	ledger := &chandlerv1.UsageLedger{}
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: r.namespace, Name: chandlerv1.LedgerName}, ledger); apierrors.IsNotFound(err) {
		return nil, errors.New("metering has not begun: the controller has not yet run with a usage store")
	} else if err != nil {
		return nil, fmt.Errorf("reading the usage ledger: %w", err)
	}
	return ledger, nil
}

// complete adds the records of the first store that has them all, beginning with the last one that did.
func (r *REST) complete(ctx context.Context, g *gathered) (*report.Builder, error) {
	var failures []string
	var tooEarly error
	first := int(r.preferred.Load())
	for i := range r.stores {
		index := (first + i) % len(r.stores)
		builder, err := r.readStore(ctx, g, r.stores[index])
		if err == nil {
			r.preferred.Store(int32(index))
			return builder, nil
		}
		// Another store would be as large, and if it hides a restore it is wrong.
		if _, ok := errors.AsType[*report.TooLargeError](err); ok || errors.Is(err, errRestored) {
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

// readStore adds one store's records to those from etcd, and fails unless together they are the whole usage.
func (r *REST) readStore(ctx context.Context, g *gathered, s *victoria.Store) (*report.Builder, error) {
	if err := g.checkDays(ctx, s); err != nil {
		return nil, err
	}
	restores, err := r.findRestores(ctx, g, s)
	if err != nil {
		return nil, err
	}
	builder, coverage := report.NewBuilder(g.query), report.NewCoverage(g.query, g.ledger.Status)
	add := func(record chandlerv1.UsageRecord) error {
		return cmp.Or(g.refuseRestore(&record), builder.Add(g.tenure.clip(record)), coverage.Add(&record))
	}
	for _, records := range slices.Concat(g.records, [][]chandlerv1.UsageRecord{restores}) {
		for _, record := range records {
			if err := add(record); err != nil {
				return nil, err
			}
		}
	}
	scope := g.scope
	if coverage.HasClosedDays() {
		scope.Workload = "" // tallies are of whole tenants
	}
	start, end := g.storeWindow()
	if err := s.Read(ctx, scope, start, end, add); errors.Is(err, victoria.ErrRetention) {
		return nil, g.tooEarly("start later")
	} else if err != nil {
		return nil, err
	}
	if day, found := coverage.Missing(); found {
		return nil, lostDay(day)
	}
	return builder, g.checkDelivered(ctx, s)
}

// checkDays refuses a window with days that a store is known not to have.
func (g *gathered) checkDays(ctx context.Context, s *victoria.Store) error {
	start, end := g.query.StartTimestamp.Unix(), g.query.EndTimestamp.Unix()
	settings, err := s.Settings(ctx)
	if err != nil {
		return err
	}
	if first := settings.FirstDay(g.now); start < first {
		return g.tooEarly("start on " + usage.Date(first) + " or later")
	}
	for _, a := range g.ledger.Status.Absences {
		if a.Store == s.String() && end > a.From.Unix() && (a.Until == nil || start < a.Until.Unix()) {
			return fmt.Errorf("it has lost the records of %s, or was off the list of stores then; see status.absences in the UsageLedger",
				usage.Date(max(start, a.From.Unix())))
		}
	}
	return nil
}

// storeWindow returns the span to read from a store.
func (g *gathered) storeWindow() (start, end int64) {
	start, end = g.query.StartTimestamp.Unix(), g.query.EndTimestamp.Unix()
	if end > g.ledger.Status.ArchivedThrough.Unix() {
		end += usage.Day // for the next day's opening marker
	}
	// No record lies in the future, and a store may refuse to look there.
	latest := max(g.now.Unix(), g.ledger.Status.MarkedThrough.Unix())
	return min(start, latest-1), min(end, latest)
}

// checkDelivered finds a store that has lost records of days which have no tallies yet, as one that was restored has.
func (g *gathered) checkDelivered(ctx context.Context, s *victoria.Store) error {
	status, delivered := g.ledger.Status, g.notes.Delivered
	if !usage.Expected(g.ledger, delivered) || g.query.EndTimestamp.Unix() <= max(status.ArchivedThrough.Unix(), status.MeteringSince.Unix()) {
		return nil
	}
	day := usage.Midnight(delivered.End - 1)
	if g.query.StartTimestamp.Unix() >= day+usage.Day {
		return nil
	}
	if held, err := s.Holds(ctx, []chandlerv1.UsageRecord{*delivered}); held || err != nil {
		return err
	}
	return lostDay(day)
}

func lostDay(day int64) error {
	return fmt.Errorf("it has lost the records of %s or some of them, or was added later; restore it, or set query.startTimestamp to %s or later",
		usage.Date(day), usage.Date(day+usage.Day))
}

func (g *gathered) tooEarly(advice string) error {
	return field.Invalid(field.NewPath("query", "startTimestamp"), g.query.StartTimestamp.Format(time.RFC3339),
		"is before the retention of the usage store; "+advice)
}

// prices returns those of a window, or nil when there is no price list.
func (r *REST) prices(ctx context.Context, start, end time.Time) (*report.Prices, error) {
	list := &chandlerv1.PriceList{}
	if err := r.client.Get(ctx, client.ObjectKey{Name: chandlerv1.PriceListName}, list); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the price list: %w", err)
	}
	inEffect, err := report.InEffect(list.Spec, start, end)
	if err != nil {
		return nil, err
	}
	prices, err := report.NewPrices(inEffect)
	if err != nil {
		return nil, fmt.Errorf("PriceList %s: %w", list.Name, err)
	}
	return prices, nil
}
