package user

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/auth/rbac/validation"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/directory"
)

// Scope is a user in one namespace. What it says of rights decides only what is offered: the API
// server judges each call for itself.
type Scope struct {
	*Client
	Namespace string

	rules []rbacv1.PolicyRule
	// incomplete is true in a cluster with an authorizer that cannot list rules, such as a webhook.
	incomplete bool
	// suspender is set while the namespace is suspended. A write then needs the same right there.
	suspender *Scope
}

// Everywhere returns the user with those of their rights that hold in every namespace.
func (c *Client) Everywhere() *Scope { return &Scope{Client: c, incomplete: true} }

// SuspendFrom has Can answer as the admission policy for a suspended namespace will.
func (s *Scope) SuspendFrom(ctx context.Context, namespace string) (err error) {
	s.suspender, err = s.In(ctx, namespace)
	return err
}

// Suspended tells whether the namespace is.
func (s *Scope) Suspended() bool { return s.suspender != nil }

// In reads the user's rights in a namespace.
func (c *Client) In(ctx context.Context, namespace string) (*Scope, error) {
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
	review, err := c.Kube.AuthorizationV1().SelfSubjectRulesReviews().Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	s := &Scope{Client: c, Namespace: namespace, incomplete: review.Status.Incomplete}
	for _, rule := range review.Status.ResourceRules {
		s.rules = append(s.rules, rbacv1.PolicyRule{Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames})
	}
	return s, nil
}

// Can tells whether the user may do something to the named object, or with no name to any.
func (s *Scope) Can(ctx context.Context, verb string, resource schema.GroupVersionResource, name string) bool {
	// A Quote is created, and changes nothing.
	writes := verb != "get" && verb != "list" && resource != billingv1.Quotes
	if writes && s.Suspended() && !s.suspender.Can(ctx, verb, resource, "") {
		return false
	}
	return s.granted(verb, resource, name) || (s.incomplete && s.ask(ctx, s.Namespace, verb, resource, name))
}

func (s *Scope) granted(verb string, resource schema.GroupVersionResource, name string) bool {
	wanted := rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}}
	if name != "" {
		wanted.ResourceNames = []string{name}
	}
	covered, _ := validation.Covers(s.rules, []rbacv1.PolicyRule{wanted})
	return covered
}

func (c *Client) ask(ctx context.Context, namespace, verb string, resource schema.GroupVersionResource, name string) bool {
	plural, subresource, _ := strings.Cut(resource.Resource, "/")
	review, err := c.Kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Verb: verb, Group: resource.Group, Resource: plural, Subresource: subresource, Name: name,
		}},
	}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed
}

// CanReadUsage tells whether the user may read this namespace's usage.
func (s *Scope) CanReadUsage(ctx context.Context) bool {
	return s.Can(ctx, "get", billingv1.Resource, "")
}

// CanUse tells whether the user may do something to a subresource of an application.
func (s *Scope) CanUse(ctx context.Context, verb string, kind *directory.Kind, name, subresource string) bool {
	return s.Can(ctx, verb, kind.Resource.GroupVersion().WithResource(kind.Resource.Resource+"/"+subresource), name)
}

// IsProvider tells whether the user sees every namespace.
func (c *Client) IsProvider(ctx context.Context) bool {
	return c.Everywhere().Can(ctx, "list", Workloads, "")
}

// Pages says which pages of a namespace have anything for the user.
type Pages struct{ Catalog, Applications, Usage, Tenant bool }

// Pages goes by the user's rights.
func (s *Scope) Pages(ctx context.Context, kinds []*directory.Kind) Pages {
	listsWorkloads := s.Can(ctx, "list", Workloads, "")
	pages := Pages{
		Applications: slices.ContainsFunc(kinds, func(k *directory.Kind) bool { return s.granted("list", k.Resource, "") }),
		Usage:        s.CanReadUsage(ctx),
		Tenant:       listsWorkloads || s.Can(ctx, "list", Invoices, ""),
	}
	if s.incomplete || len(kinds) == 0 { // the right on Workloads stands in for a question about each kind
		pages.Applications = pages.Applications || listsWorkloads
	}
	pages.Catalog = pages.Applications || s.Can(ctx, "get", billingv1.Catalogs, "")
	return pages
}

// Visible tells whether the console has anything to show the user here.
func (s *Scope) Visible(ctx context.Context, kinds []*directory.Kind) bool {
	return s.Pages(ctx, kinds) != Pages{}
}

// Filter returns the namespaces that are visible to the user, in the order given.
func (c *Client) Filter(ctx context.Context, namespaces []directory.Namespace, kinds []*directory.Kind) ([]directory.Namespace, error) {
	if c.IsProvider(ctx) {
		return namespaces, nil
	}
	visible := make([]directory.Namespace, len(namespaces))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Parallel)
	for i, namespace := range namespaces {
		group.Go(func() error {
			scope, err := c.In(ctx, namespace.Name)
			if err == nil && scope.Visible(ctx, kinds) {
				visible[i] = namespace
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(visible, func(n directory.Namespace) bool { return n.Name == "" }), err
}
