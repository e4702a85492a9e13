package tenants

import (
	"context"
	"errors"
	"fmt"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// authority returns the topmost namespace above a tenant in which the user could make this same request.
//
// It does not rest on the request having been let in. A tenant that has ceased to be a reseller is under none of the
// rules, while its admins keep their right until the controller takes it, and a request can be held open past that.
func (g *Guard) authority(ctx context.Context, kind *definition.Kind, name string, t *tenancy.Tenant) (string, error) {
	if t.Parent.Parent == nil {
		return cozyv1.RootTenant, nil
	}
	for _, above := range slices.Backward(slices.Collect(t.Above())) {
		if above.Parent != nil && !above.IsReseller() {
			err := g.Live.Get(ctx, client.ObjectKey{Namespace: above.Name(), Name: tenancy.ResellerBinding}, &rbacv1.RoleBinding{})
			if client.IgnoreNotFound(err) != nil {
				return "", unsure(err)
			}
			if err == nil {
				continue
			}
		}
		allowed, err := g.mayRepeatIn(ctx, above.Name())
		if err != nil {
			return "", unsure(err)
		}
		if allowed {
			return above.Name(), nil
		}
	}
	return "", refusal(kind, name, fmt.Errorf("%s is no longer a reseller, or you are no longer its admin", t.Parent.Name()))
}

// mayRepeatIn asks kube-apiserver itself, since the server's own authorizer keeps answers for a while.
func (g *Guard) mayRepeatIn(ctx context.Context, namespace string) (bool, error) {
	user, hasUser := request.UserFrom(ctx)
	info, hasInfo := request.RequestInfoFrom(ctx)
	if !hasUser || !hasInfo {
		return false, errors.New("the request names no user")
	}
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.GetName(), UID: user.GetUID(), Groups: user.GetGroups(), Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: info.Verb, Group: info.APIGroup, Resource: info.Resource, Subresource: info.Subresource, Name: info.Name,
		},
	}}
	for key, values := range user.GetExtra() {
		review.Spec.Extra[key] = values
	}
	err := g.Live.Create(ctx, review)
	return review.Status.Allowed, err
}
