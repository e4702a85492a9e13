package console

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usageclient"
	"github.com/chandler-io/chandler/internal/console/spending"
)

// How long a page waits for a price, and for a cost, before it does without. A cost needs the usage store, which can
// hang while all else on the page works, and the page asks for it again.
const pricePatience, costPatience = 10 * time.Second, 3 * time.Second

// How long a cost is remembered, and the lack of one. A page asks far more often, and a tenant's reports take turns.
const costLifetime, failureLifetime = 30 * time.Second, 5 * time.Second

// cost is what an application has cost in this month.
type cost struct {
	Month, Path string
	// SoFar is empty if there is no price list, or if Failed. Monthly is the price of 730 hours as it is now, if that is known.
	SoFar, Monthly, Currency string
	Failed, HasGaps          bool
}

type costKey struct {
	user        string
	application types.UID
	generation  int64
	month       string
}

// costOf is for a user who may read the namespace's usage.
func (v *visit) costOf(app *unstructured.Unstructured) *cost {
	month, _, _ := spending.Choose(time.Now().UTC().Format("2006-01"), time.Now())
	key := costKey{v.client.Username, app.GetUID(), app.GetGeneration(), month.Key}
	if known, found := v.costs.Get(key); found {
		return known.(*cost)
	}
	ctx, cancel := context.WithTimeout(v.ctx, costPatience)
	defer cancel()
	found := &cost{Month: month.Label, Path: v.path("usage?period=" + month.Key)}
	var quoting sync.WaitGroup
	quoting.Go(func() { found.Monthly = v.monthlyPrice(app) })
	// What an earlier application of the same name has used is not this one's.
	if created := app.GetCreationTimestamp().Time; created.After(month.Start) && created.Before(month.End) {
		month.Start = created
	}
	report, err := usageclient.Report(ctx, v.client.Config, billingv1.Query{
		Tenant: v.scope.Namespace, GroupBy: billingv1.ByApplication,
		StartTimestamp: billingv1.NewTime(month.Start), EndTimestamp: billingv1.NewTime(month.End),
	})
	quoting.Wait()
	if err != nil {
		found.Failed = true
		v.costs.Add(key, found, failureLifetime)
		return found
	}
	found.Currency, found.HasGaps = report.Report.Currency, len(report.Report.Gaps) > 0
	if found.Currency != "" {
		found.SoFar = spending.CostOf(&report.Report, v.kind.Prefix+app.GetName())
	}
	v.costs.Add(key, found, costLifetime)
	return found
}

// monthlyPrice returns what an application would cost in a month if this object were all of it, or nothing if that is not known.
func (v *visit) monthlyPrice(object *unstructured.Unstructured) string {
	ctx, cancel := context.WithTimeout(v.ctx, pricePatience)
	defer cancel()
	quote, err := v.scope.QuoteDraft(ctx, object)
	if err != nil {
		return ""
	}
	return spending.Price(quote.Cost, quote.Currency)
}
