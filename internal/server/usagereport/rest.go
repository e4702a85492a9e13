// Package usagereport serves UsageReports. A report is right or is refused: if any part of the usage
// cannot be read, the answer is an error and never a smaller number.
package usagereport

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/registry/rest"
	restclient "k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/outbox"
	"github.com/chandler-io/chandler/internal/billing/report"
	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/internal/kube"
)

// REST is the create-only storage of UsageReports.
type REST struct {
	client     client.Client
	namespace  string
	authorizer authorizer.UnconditionalAuthorizer
	stores     []*victoria.Store
	open       *openSegments
	outbox     *outbox.Reader
	slots      slots
	preferred  atomic.Int32 // the index of the store that answered last
}

var (
	_ rest.Creater              = (*REST)(nil)
	_ rest.SingularNameProvider = (*REST)(nil)
)

// New returns the storage. namespace holds the ledger and the outbox.
func New(config *restclient.Config, namespace string, stores []*victoria.Store, auth authorizer.UnconditionalAuthorizer) (*REST, error) {
	c, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	return &REST{
		client: c, namespace: namespace, authorizer: auth, stores: stores, open: newOpenSegments(c),
		outbox: outbox.NewReader(c, namespace),
	}, nil
}

// Run follows the open segments until ctx ends. Without a store it returns at once.
func (r *REST) Run(ctx context.Context) {
	if len(r.stores) > 0 {
		r.open.feed.Run(ctx)
	}
}

// New implements rest.Storage.
func (*REST) New() runtime.Object { return &billingv1.UsageReport{} }

// Destroy implements rest.Storage.
func (*REST) Destroy() {}

// NamespaceScoped implements rest.Scoper.
func (*REST) NamespaceScoped() bool { return false }

// GetSingularName implements rest.SingularNameProvider.
func (*REST) GetSingularName() string { return "usagereport" }

// Create answers a query.
func (r *REST) Create(ctx context.Context, object runtime.Object, admit rest.ValidateObjectFunc, _ *metav1.CreateOptions) (runtime.Object, error) {
	asked, ok := object.(*billingv1.UsageReport)
	if !ok {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%T is no UsageReport", object))
	}
	if errs := report.Validate(asked.Query); len(errs) > 0 {
		return nil, invalid(asked.Name, errs...)
	}
	if admit != nil {
		if err := admit(ctx, object); err != nil {
			return nil, err
		}
	}
	answer, err := r.answer(ctx, asked.Query)
	if err != nil {
		return nil, statusOf(asked.Name, err)
	}
	asked.ManagedFields, asked.Report = nil, answer
	return asked, nil
}

func (r *REST) answer(ctx context.Context, query billingv1.Query) (billingv1.Report, error) {
	var none billingv1.Report
	if err := r.authorizeTenant(ctx, query.Tenant); err != nil {
		return none, err
	}
	if len(r.stores) == 0 {
		return none, errors.New("metering is off: no usage store is configured")
	}
	release, err := r.slots.acquire(ctx, query.Tenant)
	if err != nil {
		return none, err
	}
	defer afterSending(ctx, release)
	prices, err := r.prices(ctx, query.StartTimestamp.Time, query.EndTimestamp.Time)
	if err != nil {
		return none, err
	}
	g, err := r.gather(ctx, query)
	if err != nil {
		return none, err
	}
	if g.tenure, err = r.tenureOf(ctx, g); err != nil {
		return none, err
	}
	builder, err := r.complete(ctx, g)
	if err != nil {
		return none, err
	}
	if err := r.authorizeSubTenants(ctx, query, builder.Tenants()); err != nil {
		return none, err
	}
	answer, err := builder.Build(ctx, prices)
	answer.CompleteThrough = billingv1.NewTime(g.ledger.Status.CompleteThrough.Time)
	answer.Provisional = query.EndTimestamp.After(answer.CompleteThrough.Time)
	if status := g.ledger.Status; query.GroupBy == billingv1.ByPayer {
		answer.CheckedThrough = billingv1.NewTime(time.Unix(max(status.ArchivedThrough.Unix(), status.MeteringSince.Unix()), 0))
	}
	return answer, err
}

func statusOf(name string, err error) error {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.StatusError
	}
	if wrong, ok := errors.AsType[*field.Error](err); ok {
		return invalid(name, wrong)
	}
	if large, ok := errors.AsType[*report.TooLargeError](err); ok {
		return invalid(name, field.Invalid(field.NewPath("query", large.Field), field.OmitValueType{}, large.Advice))
	}
	return apierrors.NewServiceUnavailable("no usage report can be given: " + err.Error())
}

func invalid(name string, errs ...*field.Error) error {
	return apierrors.NewInvalid(billingv1.GroupVersion.WithKind("UsageReport").GroupKind(), name, errs)
}
