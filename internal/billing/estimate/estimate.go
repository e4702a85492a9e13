// Package estimate is the work behind "chandler estimate" and "chandler catalog".
package estimate

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/forecast"
	"github.com/chandler-io/chandler/internal/billing/quoteclient"
)

// Result is the estimate for all the applications of some files.
type Result struct {
	Currency string `json:"currency,omitempty"`
	billingv1.Cost
	// Fits is false if the applications of any namespace do not fit, and otherwise nil if there is no telling for one.
	Fits   *bool   `json:"fits"`
	Quotes []Quote `json:"quotes"`
	// Skipped describes each document that is no application.
	Skipped []string `json:"skipped,omitempty"`
}

// Quote is the answer for one namespace.
type Quote struct {
	Namespace string `json:"namespace"`
	billingv1.QuoteStatus
}

// Ask gets a Quote for each namespace of the input, and adds them up. terms is their spec, less the applications.
func Ask(ctx context.Context, c *quoteclient.Client, input Input, terms billingv1.QuoteSpec) (*Result, error) {
	result := &Result{Skipped: input.Skipped}
	var costs []billingv1.Cost
	for _, order := range input.Orders {
		spec := terms
		for _, doc := range order.Documents {
			spec.Applications = append(spec.Applications, runtime.RawExtension{Raw: doc.JSON})
		}
		status, err := c.Quote(ctx, order.Namespace, spec)
		if i, found := quoteclient.Culprit(err); found && i >= 0 && i < len(order.Documents) {
			return nil, fmt.Errorf("%s: %w", order.Documents[i].Source, err)
		}
		if err != nil {
			return nil, err
		}
		result.Currency, costs = status.Currency, append(costs, status.Cost)
		result.Quotes = append(result.Quotes, Quote{Namespace: order.Namespace, QuoteStatus: status})
	}
	result.Cost, result.Fits = forecast.Sum(costs...), allFit(result.Quotes)
	return result, nil
}

func allFit(quotes []Quote) *bool {
	switch {
	case slices.ContainsFunc(quotes, func(q Quote) bool { return q.Quota.Fits != nil && !*q.Quota.Fits }):
		return new(false)
	case slices.ContainsFunc(quotes, func(q Quote) bool { return q.Quota.Fits == nil }):
		return nil
	}
	return new(true)
}

// Notes returns what a reader should know before relying on the figures.
func (r *Result) Notes() (notes []string) {
	for _, skipped := range r.Skipped {
		notes = append(notes, skipped+" is no application, and is left out")
	}
	for _, quote := range r.Quotes {
		for _, app := range quote.Applications {
			for _, note := range app.Notes {
				notes = append(notes, fmt.Sprintf("%s %s: %s", app.Kind, app.Name, note))
			}
		}
	}
	return notes
}
