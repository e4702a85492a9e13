package quote

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/warning"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/forecast"
	"github.com/chandler-io/chandler/internal/server/apps/capacity"
)

// Quotes is the create-only storage of Quotes.
type Quotes struct{ *Service }

var (
	_ rest.Creater              = Quotes{}
	_ rest.SingularNameProvider = Quotes{}
)

// New implements rest.Storage.
func (Quotes) New() runtime.Object { return &billingv1.Quote{} }

// Destroy implements rest.Storage.
func (Quotes) Destroy() {}

// NamespaceScoped implements rest.Scoper.
func (Quotes) NamespaceScoped() bool { return true }

// GetSingularName implements rest.SingularNameProvider.
func (Quotes) GetSingularName() string { return "quote" }

// Create answers a Quote. An application that would be refused for anything but a quota refuses it, with its own error.
func (q Quotes) Create(ctx context.Context, object runtime.Object, admit rest.ValidateObjectFunc, _ *metav1.CreateOptions) (runtime.Object, error) {
	asked, ok := object.(*billingv1.Quote)
	if !ok {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%T is no Quote", object))
	}
	orders, errs := readOrders(asked.Spec, request.NamespaceValue(ctx), q.Kinds())
	if len(errs) > 0 {
		return nil, apierrors.NewInvalid(billingv1.GroupVersion.WithKind("Quote").GroupKind(), asked.Name, errs)
	}
	if admit != nil {
		if err := admit(ctx, object); err != nil {
			return nil, err
		}
	}
	if asked.Spec.StartTimestamp.IsZero() {
		asked.Spec.StartTimestamp = billingv1.NewTime(time.Now())
	}
	status, err := q.answer(ctx, orders, asked.Spec.StartTimestamp.Time)
	if err != nil {
		return nil, err
	}
	asked.ManagedFields, asked.Status = nil, status
	return asked, nil
}

func (q Quotes) answer(ctx context.Context, orders []order, start time.Time) (billingv1.QuoteStatus, error) {
	terms, list, err := q.terms(ctx, start)
	status := billingv1.QuoteStatus{Currency: list.Currency}
	if err != nil {
		return status, err
	}
	var rehearsed []rehearsal
	var costs []billingv1.Cost
	for _, o := range orders {
		r, err := q.rehearse(ctx, o)
		if err != nil {
			return status, blaming(o, err)
		}
		app := price(terms, r)
		rehearsed, costs, status.Applications = append(rehearsed, r), append(costs, app.Cost), append(status.Applications, app)
	}
	status.Cost = forecast.Sum(costs...)
	status.Quota, err = q.fit(ctx, rehearsed)
	return status, err
}

func price(terms forecast.Terms, r rehearsal) billingv1.QuotedApplication {
	app := billingv1.QuotedApplication{Kind: r.Kind.CRD.Spec.Names.Kind, Name: r.Name, Estimate: terms.Estimate(r.After, r.Kind)}
	app.Notes = append(app.Notes, r.warnings...)
	if r.Before != nil {
		app.Current = new(terms.Estimate(r.Before, r.Kind).Cost)
	}
	return app
}

func (q Quotes) fit(ctx context.Context, rehearsed []rehearsal) (billingv1.Fit, error) {
	var writes []capacity.Write
	for _, r := range rehearsed {
		writes = append(writes, r.Write)
	}
	// The rehearsals have collected these warnings already.
	fit, err := q.Guard.Fit(warning.WithWarningRecorder(ctx, &warnings{}), writes)
	if err != nil {
		return fit, unavailable("comparing with the quota", err)
	}
	for _, r := range rehearsed {
		if refused := fit.Fits != nil && !*fit.Fits; r.overQuota != "" && !refused {
			fit.Fits, fit.Message = new(false), r.overQuota
		}
	}
	return fit, nil
}

// blaming adds to the refusal of an application which item of the Quote it is.
func blaming(o order, err error) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return unavailable("trying the order", err)
	}
	status := *refusal.ErrStatus.DeepCopy()
	if status.Details == nil {
		status.Details = &metav1.StatusDetails{}
	}
	status.Details.Causes = append(status.Details.Causes, metav1.StatusCause{
		Type: billingv1.CauseApplication, Field: o.path.String(), Message: "this application would be refused",
	})
	return &apierrors.StatusError{ErrStatus: status}
}
