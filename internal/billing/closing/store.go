package closing

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/shopspring/decimal"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/kube"
)

// writers is how many invoices are written at once.
const writers = 8

// store creates the month and its invoices, as far as they are missing. The prices must have been locked.
func (d *draft) store(ctx context.Context) (outcome Outcome, err error) {
	if err := d.storeMonth(ctx); err != nil {
		return outcome, err
	}
	if outcome.Issued, err = d.storeInvoices(ctx); err != nil {
		return outcome, err
	}
	if outcome.Invoices, err = d.closer.readRecords(ctx, d.month); err != nil {
		return outcome, err
	}
	if err := d.checkStored(outcome.Invoices); err != nil {
		return outcome, err
	}
	outcome.Notes = d.notes()
	return outcome, d.closer.Clients.Client.Patch(ctx, d.closed, client.RawPatch(types.MergePatchType, []byte(`{"complete":true}`)))
}

// storeMonth leaves the stored ClosedMonth in d.closed.
func (d *draft) storeMonth(ctx context.Context) error {
	c := d.closer.Clients.Client
	if err := c.Create(ctx, d.closed); !apierrors.IsAlreadyExists(err) {
		return err
	}
	begun := &chandlerv1.ClosedMonth{}
	if err := c.Get(ctx, client.ObjectKeyFromObject(d.closed), begun); err != nil {
		return err
	}
	if err := checkSamePrices(begun, d.closed); err != nil {
		return err
	}
	d.closed = begun
	return nil
}

func (d *draft) storeInvoices(ctx context.Context) (int, error) {
	var issued atomic.Int64
	var group errgroup.Group // one that fails does not hold up the others
	group.SetLimit(writers)
	for _, record := range d.invoices {
		record.Spec.Provider, record.Spec.IssuedAt = d.closed.Spec.Provider, d.closed.Spec.ClosedAt
		group.Go(func() error {
			err := d.closer.Clients.Client.Create(ctx, record.DeepCopy())
			if err == nil {
				issued.Add(1)
			} else if !apierrors.IsAlreadyExists(err) {
				return fmt.Errorf("storing invoice %s: %w", record.Name, err)
			}
			return nil
		})
	}
	err := group.Wait()
	return int(issued.Load()), err
}

// checkStored compares each tenant's invoices, whichever attempt made them, with the report on the whole month.
func (d *draft) checkStored(stored []*chandlerv1.InvoiceRecord) error {
	missing := map[string]decimal.Decimal{}
	for _, consumer := range d.usage.consumers {
		cost, err := decimal.NewFromString(consumer.Cost)
		if err != nil {
			return fmt.Errorf("the cost of %s: %w", consumer.Tenant, err)
		}
		missing[consumer.Payer] = missing[consumer.Payer].Add(cost)
	}
	for _, record := range stored {
		subtotal, err := decimal.NewFromString(record.Spec.Subtotal)
		if err != nil {
			return fmt.Errorf("spec.subtotal of InvoiceRecord %s: %w", record.Name, err)
		}
		missing[record.Spec.Tenant] = missing[record.Spec.Tenant].Sub(subtotal)
	}
	for _, tenant := range slices.Sorted(maps.Keys(missing)) {
		if difference := missing[tenant]; !difference.IsZero() {
			return fmt.Errorf("the InvoiceRecords of %s differ from its usage by %s %s; discard them", tenant, difference.Abs(), d.closed.Spec.Currency)
		}
	}
	return nil
}

// with returns the draft's invoices, with stored ones in place of those that have their names.
func (d *draft) with(stored []*chandlerv1.InvoiceRecord) []*chandlerv1.InvoiceRecord {
	byName := map[string]*chandlerv1.InvoiceRecord{}
	for _, record := range slices.Concat(d.invoices, stored) {
		byName[record.Name] = record
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *chandlerv1.InvoiceRecord) int { return strings.Compare(a.Name, b.Name) })
}

func (c *Closer) readRecords(ctx context.Context, month invoice.Month) (records []*chandlerv1.InvoiceRecord, _ error) {
	_, err := kube.List(ctx, c.Clients.Client, &chandlerv1.InvoiceRecordList{}, func(record *chandlerv1.InvoiceRecord) {
		records = append(records, record)
	}, client.MatchingLabels{chandlerv1.MonthLabel: month.String()})
	if err != nil {
		return nil, fmt.Errorf("reading the InvoiceRecords of %s: %w", month, err)
	}
	return records, nil
}
