package closing

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/billing/report"
)

// draft is a month's invoices, worked out and not yet stored.
type draft struct {
	closer *Closer
	month  invoice.Month
	span   span
	// list is the price list as it was before the first report.
	list    *chandlerv1.PriceList
	usage   used
	byPayer map[string][]billingv1.Consumer

	closed   *chandlerv1.ClosedMonth
	invoices []*chandlerv1.InvoiceRecord
}

// newDraft reads all that a month's invoices rest on, and writes nothing.
func (c *Closer) newDraft(ctx context.Context, month invoice.Month) (*draft, error) {
	d := &draft{closer: c, month: month, span: span{month.Start(), month.End()}, byPayer: map[string][]billingv1.Consumer{}}
	var err error
	if d.list, err = c.readPrices(ctx); err != nil {
		return nil, err
	}
	if d.usage, err = c.readUsage(ctx, cozyv1.RootTenant, d.span); err != nil {
		return nil, err
	}
	if err := refuseUnpriced(d.usage.consumers); err != nil {
		return nil, err
	}
	if d.closed, err = d.describeMonth(); err != nil {
		return nil, err
	}
	if err := d.checkEarlierMonths(ctx); err != nil {
		return nil, err
	}
	all, err := c.readHolders(ctx)
	if err != nil {
		return nil, err
	}
	for _, consumer := range d.usage.consumers {
		d.byPayer[consumer.Payer] = append(d.byPayer[consumer.Payer], consumer)
	}
	for _, tenant := range sets.List(sets.KeySet(all).Union(sets.KeySet(d.byPayer))) {
		if err := d.addTenant(ctx, tenant, all[tenant]); err != nil {
			return nil, err
		}
	}
	if len(d.invoices) == 0 {
		return nil, errors.New("it had no tenant below " + cozyv1.RootTenant + " and no usage, so there is nothing to invoice")
	}
	return d, nil
}

// refuseUnpriced names each resource type that lacks a price, with an example of its usage.
func refuseUnpriced(consumers []billingv1.Consumer) error {
	examples := map[string]string{}
	for _, consumer := range consumers {
		for _, c := range consumer.Consumptions {
			if examples[c.ResourceType] == "" && slices.ContainsFunc(c.Parts(), func(part billingv1.Charge) bool { return part.Cost == "" }) {
				examples[c.ResourceType] = fmt.Sprintf("%s (as of kind %q in %s)", c.ResourceType, consumer.Kind, consumer.Tenant)
			}
		}
	}
	if len(examples) == 0 {
		return nil
	}
	return fmt.Errorf(`it has unpriced usage: %s; give the PriceList a price for each that holds from the start of the month, "0" for what is free`,
		strings.Join(slices.Sorted(maps.Values(examples)), ", "))
}

func (d *draft) describeMonth() (*chandlerv1.ClosedMonth, error) {
	inEffect, err := report.InEffect(d.list.Spec, d.span.start, d.span.end)
	if err != nil {
		return nil, err
	}
	types := sets.New[string]()
	for _, consumer := range d.usage.consumers {
		for _, c := range consumer.Consumptions {
			types.Insert(c.ResourceType)
		}
	}
	return &chandlerv1.ClosedMonth{
		ObjectMeta: metav1.ObjectMeta{Name: d.month.String()},
		Spec: chandlerv1.ClosedMonthSpec{
			Format: chandlerv1.InvoiceFormat, ClosedAt: metav1.Now().Rfc3339Copy(), Currency: inEffect.Currency, Provider: inEffect.Provider,
			ResourceTypes: sets.List(types),
			Prices:        slices.DeleteFunc(inEffect.Prices, func(p chandlerv1.Price) bool { return !types.Has(p.ResourceType) }),
		},
	}, nil
}

// addTenant adds an invoice for each holder of a name that existed or had usage in the month.
func (d *draft) addTenant(ctx context.Context, tenant string, known holders) error {
	unknown, err := d.hasUnknownHolder(ctx, tenant, known)
	if err != nil {
		return err
	}
	if unknown {
		known = slices.Concat(holders{nil}, known)
	}
	count := 0
	for _, t := range known.terms(d.span) {
		consumers, err := d.consumersIn(ctx, tenant, t.span)
		if err != nil {
			return err
		}
		if len(consumers) == 0 && !t.hadTenant() {
			continue
		}
		count++
		if err := d.addInvoice(invoice.Number(d.month, tenant, count), tenant, t, consumers); err != nil {
			return err
		}
	}
	return nil
}

// consumersIn returns a payer's usage in a part of the month. It takes a report of its own only if that part cuts through some.
func (d *draft) consumersIn(ctx context.Context, payer string, window span) (inside []billingv1.Consumer, _ error) {
	for _, consumer := range d.byPayer[payer] {
		whole := span{consumer.StartTimestamp.Time, consumer.EndTimestamp.Time}
		switch part := whole.within(window); {
		case part.isEmpty():
		case part.start.Equal(whole.start) && part.end.Equal(whole.end):
			inside = append(inside, consumer)
		default:
			u, err := d.closer.readUsage(ctx, payer, window)
			return slices.DeleteFunc(u.consumers, func(c billingv1.Consumer) bool { return c.Payer != payer }), err
		}
	}
	return inside, nil
}

func (d *draft) addInvoice(number, tenant string, t term, consumers []billingv1.Consumer) (err error) {
	inv := &invoice.Invoice{Number: number}
	inv.InvoiceSummary = chandlerv1.InvoiceSummary{
		Tenant: tenant, Month: d.month.String(), Start: metav1.NewTime(t.start), End: metav1.NewTime(t.end),
		Currency: d.closed.Spec.Currency, Provider: d.closed.Spec.Provider, IssuedAt: d.closed.Spec.ClosedAt,
		Synthetic: slices.ContainsFunc(consumers, func(c billingv1.Consumer) bool { return c.Synthetic }),
	}
	if t.holder != nil {
		inv.TenantSince, inv.Customer = &t.holder.Spec.Since, t.holder.Spec.Customer
	}
	inv.Gaps = d.usage.gapsIn(t.span)
	if inv.Lines, err = invoice.Lines(consumers); err != nil {
		return err
	}
	if err := inv.AddUp(); err != nil {
		return err
	}
	spec, err := inv.Pack()
	if err != nil {
		return err
	}
	labels := map[string]string{chandlerv1.MonthLabel: spec.Month, chandlerv1.PayerLabel: tenant}
	d.invoices = append(d.invoices, &chandlerv1.InvoiceRecord{ObjectMeta: metav1.ObjectMeta{Name: number, Labels: labels}, Spec: spec})
	return nil
}
