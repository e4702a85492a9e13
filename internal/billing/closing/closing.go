// Package closing closes a month, with the rights of whoever asks.
//
// Each step can be repeated, and by several processes at once:
//
//  1. Read the price list, then the usage, and work out every invoice. Whatever refuses the month does so here.
//  2. Add the month's lock to the price list, provided that the list is still the one from step 1. From then on
//     admission refuses any edit that would reach the month, so each later attempt gets the same costs.
//  3. Create the ClosedMonth. The first one stands, and gives all invoices their date and provider.
//  4. Create the InvoiceRecords. Their names follow from month and tenant, so the first of each stands.
//  5. Check that the stored invoices add up to the usage, and mark the ClosedMonth complete.
//  6. Give each tenant that still exists its copy.
package closing

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/kube"
)

// Closer closes months.
type Closer struct{ Clients *kube.Clients }

// Outcome is a month's invoices, in the order of their numbers.
type Outcome struct {
	Invoices []*chandlerv1.InvoiceRecord
	// Issued is how many of them this call has created.
	Issued int
	// Notes are what the provider should know of them.
	Notes []string
}

// Summaries returns the invoices without their lines and gaps.
func (o Outcome) Summaries() []invoice.Invoice {
	summaries := make([]invoice.Invoice, len(o.Invoices))
	for i, record := range o.Invoices {
		summaries[i] = invoice.Invoice{Number: record.Name, InvoiceSummary: record.Spec.InvoiceSummary}
	}
	return summaries
}

// Preview returns the invoices that Close would, and writes nothing.
func (c *Closer) Preview(ctx context.Context, month invoice.Month) (Outcome, error) {
	complete, err := c.isComplete(ctx, month)
	if err != nil {
		return Outcome{}, err
	}
	stored, err := c.readRecords(ctx, month)
	if complete || err != nil {
		return Outcome{Invoices: stored, Notes: []string{month.String() + " is closed already"}}, err
	}
	d, err := c.newDraft(ctx, month)
	if err != nil {
		return Outcome{}, fmt.Errorf("%s cannot be closed: %w", month, err)
	}
	return Outcome{Invoices: d.with(stored), Notes: d.notes()}, nil
}

// Close issues the invoices of a month that are missing. After an error it can be called again.
func (c *Closer) Close(ctx context.Context, month invoice.Month) (outcome Outcome, err error) {
	complete, err := c.isComplete(ctx, month)
	if err != nil {
		return outcome, err
	}
	if complete { // its usage may be past retention by now
		outcome.Invoices, err = c.readRecords(ctx, month)
	} else {
		outcome, err = c.issue(ctx, month)
	}
	if err != nil {
		return outcome, err
	}
	if err := c.deliver(ctx, outcome.Invoices); err != nil {
		return outcome, fmt.Errorf("%s is closed, but some tenants lack their copy; run the command again: %w", month, err)
	}
	return outcome, nil
}

func (c *Closer) isComplete(ctx context.Context, month invoice.Month) (bool, error) {
	closed := &chandlerv1.ClosedMonth{}
	err := c.Clients.Client.Get(ctx, client.ObjectKey{Name: month.String()}, closed)
	if apierrors.IsForbidden(err) {
		return false, fmt.Errorf("closing a month takes the ClusterRole chandler-invoice-closer in the whole cluster: %w", err)
	}
	return closed.Complete, client.IgnoreNotFound(err)
}

func (c *Closer) issue(ctx context.Context, month invoice.Month) (Outcome, error) {
	var d *draft
	err := retry.OnError(retry.DefaultRetry, func(err error) bool { return errors.Is(err, errPricesEdited) }, func() (err error) {
		if d, err = c.newDraft(ctx, month); err != nil {
			return err
		}
		return d.lockPrices(ctx)
	})
	if err != nil {
		return Outcome{}, fmt.Errorf("%s cannot be closed: %w", month, err)
	}
	outcome, err := d.store(ctx)
	if err != nil {
		return outcome, fmt.Errorf("%s is closed only in part; run the command again once this is mended: %w", month, err)
	}
	return outcome, nil
}
