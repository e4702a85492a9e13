package usagereport

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// mayRead asks whether the caller may read the usage of a tenant, or of all when it is empty.
func (r *REST) mayRead(ctx context.Context, tenant string) (bool, error) {
	caller, ok := request.UserFrom(ctx)
	if !ok {
		return false, nil
	}
	decision, _, err := r.authorizer.Authorize(ctx, authorizer.AttributesRecord{
		User: caller, Verb: "get", Namespace: tenant, ResourceRequest: true,
		APIGroup: billingv1.Resource.Group, APIVersion: billingv1.Resource.Version, Resource: billingv1.Resource.Resource,
	})
	if decision == authorizer.DecisionAllow {
		return true, nil
	}
	return false, err
}

func (r *REST) authorizeTenant(ctx context.Context, tenant string) error {
	if allowed, err := r.mayRead(ctx, tenant); allowed || err != nil {
		return err
	}
	if tenant == "" {
		return forbidden(errors.New("query.tenant: an empty tenant means all, which needs the right to get usagereports in every namespace; name a tenant"))
	}
	return forbidden(fmt.Errorf("query.tenant: reading this usage needs the right to get usagereports in namespace %q", tenant))
}

// authorizeSubTenants refuses the whole report rather than leave a tenant out of it. A deleted
// sub-tenant has no bindings left, and goes by those of the ancestor that was asked for.
func (r *REST) authorizeSubTenants(ctx context.Context, query billingv1.Query, tenants []string) error {
	if query.Tenant == "" || !query.IncludeSubTenants {
		return nil
	}
	if allowed, err := r.mayRead(ctx, ""); allowed || err != nil {
		return err
	}
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(8)
	for _, tenant := range tenants {
		checks.Go(func() error {
			if allowed, err := r.mayRead(ctx, tenant); allowed || err != nil {
				return err
			}
			namespace := &corev1.Namespace{}
			if err := r.client.Get(ctx, client.ObjectKey{Name: tenant}, namespace); err != nil || namespace.DeletionTimestamp != nil {
				return client.IgnoreNotFound(err)
			}
			return forbidden(fmt.Errorf("query.includeSubTenants: this needs the right to get usagereports in namespace %q too; to leave it out, list it in query.excludeTenants", tenant))
		})
	}
	return checks.Wait()
}

// refusal marks an error that is the answer as it stands, unlike those that kube-apiserver gave us.
type refusal struct{ *apierrors.StatusError }

func forbidden(why error) error {
	return refusal{apierrors.NewForbidden(billingv1.Resource.GroupResource(), "", why)}
}
