// Package forecast works out what an application will cost, from its release and its kind's reserves. It makes the
// segments that the meter would record, and has package report price them. It does no I/O.
package forecast

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/shopspring/decimal"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/report"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/release"
)

// Terms are all that a cost depends on beside the application.
type Terms struct {
	// Prices is nil if the cluster has no price list.
	Prices    *report.Prices
	VCPURatio decimal.Decimal
	// DefaultClass is the storage class of a volume that names none.
	DefaultClass string
	Start        time.Time
}

// Estimate returns the cost of a release in 730 hours. What it cannot tell is in the result, and is no error.
func (t Terms) Estimate(hr *helmv2.HelmRelease, kind *definition.Kind) billingv1.Estimate {
	plan, err := release.ReadPlan(hr)
	if err != nil {
		plan.Name = cozyv1.UnknownPlan
	}
	app := application{kind: strings.ToLower(kind.Definition.Spec.Application.Kind), plan: plan.Name, paused: release.OperationsOf(hr).PausedByUser()}
	// A plan that covers everything has its price whatever the application holds.
	if app.reservations, err = reservationsOf(hr, kind); err != nil && !app.covered() {
		return Unknown(plan.Name, err)
	}
	usage, err := report.Estimate(t.groups(app), t.Start.Unix(), t.Prices)
	if err != nil {
		return Unknown(plan.Name, err)
	}
	estimate := billingv1.Estimate{
		Plan: plan.Name, Notes: append(assumptions(app, hr, kind), t.lacks(usage)...),
		Cost: billingv1.Cost{MonthlyCost: usage.Cost, Unpriced: usage.Unpriced, Incomplete: usage.Cost == "" || len(usage.Unpriced) > 0},
	}
	if plan.Lapsed {
		estimate.Incomplete = true
		estimate.Notes = append(estimate.Notes, "it has not become ready on this plan, and pays for what it holds until it does")
	}
	for _, c := range usage.Consumers {
		estimate.Parts = append(estimate.Parts, billingv1.Part{Kind: c.Kind, Type: c.Type, Consumptions: c.Consumptions})
	}
	return estimate
}

// Unknown returns the estimate of an application whose cost cannot be told.
func Unknown(plan string, why error) billingv1.Estimate {
	return billingv1.Estimate{Plan: plan, Cost: billingv1.Cost{Incomplete: true}, Notes: []string{"its cost cannot be told: " + why.Error()}}
}

var errNoReserves = errors.New("the kind's definition has no reserves, which say what it holds")

func reservationsOf(hr *helmv2.HelmRelease, kind *definition.Kind) ([]reserves.Reservation, error) {
	switch {
	case kind.Reserves != nil:
		return release.Reservations(hr, kind)
	case kind.MakesTenants:
		return nil, nil
	}
	return nil, errNoReserves
}

func assumptions(app application, hr *helmv2.HelmRelease, kind *definition.Kind) (notes []string) {
	if kind.MakesTenants {
		notes = append(notes, "what is ordered in a tenant is billed apart from it")
	}
	if release.OperationsOf(hr).Suspended && !app.paused {
		notes = append(notes, "this is its cost once its tenant is no longer suspended; until then it pays as if paused")
	}
	if pause := release.OperationsOf(hr).Pause; app.paused && pause != nil && !pause.ByChart && !pause.Installed {
		notes = append(notes, "ordered paused, it holds nothing until it first runs; this is its cost in a later pause")
	}
	if !app.covered() && slices.ContainsFunc(app.reservations, func(r reserves.Reservation) bool { return r.LoadBalancers > 0 }) {
		notes = append(notes, "each load balancer is taken to get one IP address, at the price for any pool")
	}
	return notes
}

func (t Terms) lacks(usage billingv1.Report) []string {
	switch {
	case t.Prices == nil:
		return []string{"its cost cannot be told: the cluster has no price list"}
	case len(usage.Unpriced) > 0:
		return []string{fmt.Sprintf("its cost leaves out %s, for want of a price; ask your provider", strings.Join(usage.Unpriced, ", "))}
	}
	return nil
}

// Sum adds costs up. The sum has no figure if one of them has none.
func Sum(costs ...billingv1.Cost) (sum billingv1.Cost) {
	total, known := decimal.Zero, true
	for _, cost := range costs {
		amount, err := decimal.NewFromString(cost.MonthlyCost)
		total, known = total.Add(amount), known && err == nil
		sum.Incomplete = cmp.Or(sum.Incomplete, cost.Incomplete)
		sum.Unpriced = append(sum.Unpriced, cost.Unpriced...)
	}
	if known {
		sum.MonthlyCost = total.String()
	}
	slices.Sort(sum.Unpriced)
	sum.Unpriced = slices.Compact(sum.Unpriced)
	return sum
}
