// Package estimate puts the Quote of one order or edit into words.
package estimate

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
	"k8s.io/apimachinery/pkg/api/resource"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/spending"
)

// View is what a draft would cost in a month, and whether it fits the quota.
type View struct {
	// Price is empty if it cannot be told. The first note then says why.
	Price string
	// Before is the price until now, and Difference what the edit adds to it. An order has neither.
	Before, Difference string
	Plan               string
	// Fit is empty if no quota applies. Short is true if it does not fit.
	Fit   string
	Short bool
	Needs []Need
	Notes []string
}

// Need is what a draft adds to one limit of a quota.
type Need struct{ Resource, Adds, Left, Limit string }

// Unknown is the view of a draft that has no Quote.
func Unknown(why string) *View { return &View{Notes: []string{why}} }

// New reads the Quote of one application. It leaves out the notes that the page shows as warnings.
func New(quote billingv1.QuoteStatus, warnings []string) *View {
	app := quote.Applications[0]
	v := &View{Price: spending.Price(app.Cost, quote.Currency), Plan: app.Plan}
	if app.Current != nil {
		v.Before, v.Difference = spending.Price(*app.Current, quote.Currency), difference(*app.Current, app.Cost, quote.Currency)
	}
	for _, note := range app.Notes {
		switch {
		case slices.Contains(warnings, note):
		case strings.HasPrefix(note, "its cost "): // it says what the price lacks
			v.Notes = slices.Insert(v.Notes, 0, form.Sentence(note))
		default:
			v.Notes = append(v.Notes, form.Sentence(note))
		}
	}
	v.addFit(quote.Quota)
	return v
}

// difference subtracts the prices as they are shown, so that the three figures add up.
func difference(before, after billingv1.Cost, currency string) string {
	old, oldErr := decimal.NewFromString(before.MonthlyCost)
	next, nextErr := decimal.NewFromString(after.MonthlyCost)
	switch added := next.Round(2).Sub(old.Round(2)); {
	case oldErr != nil || nextErr != nil || before.Incomplete || after.Incomplete || added.IsZero():
		return ""
	case added.IsNegative():
		return spending.Cost(added.Neg().String(), false) + " " + currency + " less"
	default:
		return spending.Cost(added.String(), false) + " " + currency + " more"
	}
}

func (v *View) addFit(fit billingv1.Fit) {
	switch {
	case fit.Fits == nil:
		v.Fit = form.Sentence("it may not fit the quota: " + fit.Message)
	case !*fit.Fits:
		figures, _, _ := strings.Cut(cmp.Or(Shortage(fit.Message), fit.Message), ". ") // advice follows
		v.Short, v.Fit = true, "It does not fit the quota. "+form.Sentence(figures)
	case len(fit.Needs) > 0:
		v.Fit = "It fits the quota."
	}
	for _, need := range fit.Needs {
		v.Needs = append(v.Needs, Need{Resource: inWords(need.Resource), Adds: rounded(need.Adds), Left: rounded(need.Left), Limit: rounded(need.Limit)})
	}
}

var exceeded = regexp.MustCompile(`exceeded quota "[^"]*": `)

// Shortage returns what a refusal by a quota says is short, and what to do. For any other message it is empty.
func Shortage(message string) string {
	at := exceeded.FindStringIndex(message)
	if at == nil {
		return ""
	}
	return form.Sentence(rounded(exceeded.ReplaceAllString(message[at[0]:], "")))
}

// longSize matches what comes of mixing decimal and binary units, as 20G less 10Gi is 9262581760.
var longSize = regexp.MustCompile(`\b(?:[0-9]{10,19}m|[0-9]{7,19}|[0-9]{5,16}(?:k|Ki|M|Mi))\b`)

// rounded respells the sizes in a text that are too long to read.
func rounded(text string) string {
	return longSize.ReplaceAllStringFunc(text, func(size string) string {
		mebibytes := new(resource.MustParse(size)).AsApproximateFloat64() / (1 << 20)
		if mebibytes < 1024 {
			return decimal.NewFromFloat(mebibytes).Round(2).String() + "Mi"
		}
		return decimal.NewFromFloat(mebibytes/1024).Round(2).String() + "Gi"
	})
}

var resourceWords = map[string]string{
	"cpu": "CPU", "memory": "Memory", "storage": "Storage", "limits.cpu": "CPU limits", "limits.memory": "Memory limits",
	"pods": "Pods", "persistentvolumeclaims": "Volumes", "services.loadbalancers": "Load balancers",
	"helmreleases.helm.toolkit.fluxcd.io": "Applications",
}

// inWords names a key of a ResourceQuota.
func inWords(key string) string {
	if class, name, found := strings.Cut(key, ".storageclass.storage.k8s.io/"); found {
		return inWords(name) + " of class " + class
	}
	return cmp.Or(resourceWords[strings.TrimPrefix(strings.TrimPrefix(key, "count/"), "requests.")], key)
}
