// Package quote serves the prices that come before an order: Quotes, and each namespace's Catalog. Neither needs a
// usage store.
package quote

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/shopspring/decimal"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/forecast"
	"github.com/chandler-io/chandler/internal/billing/report"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/server/apps/capacity"
	"github.com/chandler-io/chandler/internal/server/apps/offer"
)

// Service is what Quotes and Catalogs are worked out from.
type Service struct {
	// Kinds returns those that are served.
	Kinds func() []*definition.Kind
	// Rehearsals reads applications and makes dry runs, without authorization.
	Rehearsals dynamic.Interface
	Guard      *capacity.Guard
	Gate       offer.Gate
	// Cluster has the server's own rights.
	Cluster    client.Reader
	Authorizer authorizer.UnconditionalAuthorizer
	VCPURatio  decimal.Decimal
}

// terms reads the price list afresh, as a usage report does, and keeps what is in the currency at start.
// The list is empty if there is none.
func (s *Service) terms(ctx context.Context, start time.Time) (forecast.Terms, chandlerv1.PriceListSpec, error) {
	terms := forecast.Terms{VCPURatio: s.VCPURatio, DefaultClass: s.Guard.DefaultClass(), Start: start}
	var list chandlerv1.PriceList
	err := s.Cluster.Get(ctx, client.ObjectKey{Name: chandlerv1.PriceListName}, &list)
	if err == nil {
		list.Spec = report.InCurrencyAt(list.Spec, start)
		terms.Prices, err = report.NewPrices(list.Spec)
	}
	if client.IgnoreNotFound(err) != nil {
		return terms, list.Spec, unavailable("reading the price list", err)
	}
	return terms, list.Spec, nil
}

// may asks whether the caller has a verb on a kind's applications in the request's namespace, or on the one of a name.
func (s *Service) may(ctx context.Context, verb string, kind *definition.Kind, name string) (bool, error) {
	caller, ok := request.UserFrom(ctx)
	if !ok {
		return false, nil
	}
	decision, _, err := s.Authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User: caller, Verb: verb, Namespace: request.NamespaceValue(ctx), Name: name, ResourceRequest: true,
		APIGroup: kind.CRD.Spec.Group, APIVersion: kind.StorageVersion, Resource: kind.CRD.Spec.Names.Plural,
	})
	if decision != authorizer.DecisionAllow && err != nil {
		return false, unavailable("asking for your rights", err)
	}
	return decision == authorizer.DecisionAllow, nil
}

// unavailable keeps a failure of the server's own requests from reading as a verdict on the caller.
func unavailable(doing string, err error) error {
	return apierrors.NewServiceUnavailable(fmt.Sprintf("no price can be given: %s: %v", doing, err))
}

// warnings collects those that the client of an order would be sent.
type warnings struct {
	mu    sync.Mutex
	texts []string
}

// AddWarning implements warning.Recorder.
func (w *warnings) AddWarning(_, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Contains(w.texts, text) {
		w.texts = append(w.texts, text)
	}
}

func (w *warnings) all() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.texts)
}
