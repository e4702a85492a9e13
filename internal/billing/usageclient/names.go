package usageclient

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
)

// CheckedReport is Report for a query that someone has typed. The server takes any name, since usage outlives
// namespaces and pods, so a mistyped one would pass for "no usage". Here a name that stands for nothing is an error,
// in the words of the usage command's flags. It also returns hints at usage that the query has missed.
//
// Whatever it looks up to tell, it looks up with the user's rights.
func CheckedReport(ctx context.Context, config *rest.Config, query billingv1.Query) (*billingv1.UsageReport, []string, error) {
	c, err := kube.NewClient(config)
	if err != nil {
		return nil, nil, err
	}
	check := checker{config, c, query}
	answer, err := Report(ctx, config, query)
	if apierrors.IsForbidden(err) && query.Tenant != "" && !check.exists(ctx, query.Tenant) {
		return nil, nil, fmt.Errorf("%w%s", err, check.suggestTenant(ctx, query.Tenant, nil))
	}
	if err != nil {
		return nil, nil, err
	}
	if err := check.exclusions(ctx); err != nil {
		return nil, nil, err
	}
	if len(answer.Report.Consumers) > 0 {
		return answer, nil, nil
	}
	hints, err := check.explainEmpty(ctx)
	return answer, hints, err
}

type checker struct {
	config *rest.Config
	client client.Client
	query  billingv1.Query
}

// explainEmpty returns an error for a name that made the report empty, and else any hints.
func (c checker) explainEmpty(ctx context.Context) ([]string, error) {
	tenant := c.query.Tenant
	below := c.usageBelow(ctx)
	if tenant != "" && len(below) == 0 && apierrors.IsNotFound(c.getNamespace(ctx, tenant)) {
		// Failing that, suggestions come from namespaces alone.
		withUsage, _ := c.tenants(ctx, billingv1.Query{})
		if !slices.Contains(withUsage, tenant) {
			return nil, fmt.Errorf("--tenant %s: there is no such namespace, and no usage under that name in this time%s", tenant, c.suggestTenant(ctx, tenant, withUsage))
		}
	}
	if len(below) > 0 {
		return []string{fmt.Sprintf("there is usage in sub-tenants such as %s; add --include-sub-tenants", below[0])}, nil
	}
	if c.query.Workload != "" {
		return nil, fmt.Errorf("--workload %s: no pod, claim or Service of that name has usage in this time%s", c.query.Workload, c.suggestWorkload(ctx))
	}
	return nil, nil
}

// usageBelow returns the sub-tenants that an empty report would have held with them included, if the user may see that.
func (c checker) usageBelow(ctx context.Context) []string {
	if c.query.Tenant == "" || c.query.IncludeSubTenants {
		return nil
	}
	wider := c.query
	wider.IncludeSubTenants = true
	below, _ := c.tenants(ctx, wider) // a hint is not worth an error
	return below
}

// exclusions refuses a name in ExcludeTenants that leaves out nothing and is no namespace.
func (c checker) exclusions(ctx context.Context) error {
	if len(c.query.ExcludeTenants) == 0 {
		return nil
	}
	if c.query.Tenant != "" && !c.query.IncludeSubTenants {
		return fmt.Errorf("--exclude-tenants has nothing to leave out of a report on %s alone; add --include-sub-tenants, or use --all-tenants", c.query.Tenant)
	}
	// If this is refused, as when a closed sub-tenant is the reason for the flag, each name is tried below.
	withUsage, _ := c.tenants(ctx, billingv1.Query{Tenant: c.query.Tenant, IncludeSubTenants: true})
	for _, name := range c.query.ExcludeTenants {
		if slices.Contains(withUsage, name) || c.exists(ctx, name) {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(c.query.ExcludeTenants), func(other string) bool { return other == name })
		with, err := c.tenants(ctx, billingv1.Query{Tenant: c.query.Tenant, IncludeSubTenants: true, ExcludeTenants: others})
		// A report that fails only with the name's usage in it shows that there is some.
		if err == nil && !slices.Contains(with, name) {
			return fmt.Errorf("--exclude-tenants %s: no namespace that you can see has that name, and no usage in this report%s", name, c.suggestTenant(ctx, name, with))
		}
	}
	return nil
}

// tenants returns those that have usage in the window, for a query whose times and grouping do not matter.
func (c checker) tenants(ctx context.Context, query billingv1.Query) ([]string, error) {
	query.GroupBy = billingv1.ByTenant
	return c.names(ctx, query, func(consumer billingv1.Consumer) string { return consumer.Tenant })
}

func (c checker) names(ctx context.Context, query billingv1.Query, of func(billingv1.Consumer) string) (names []string, _ error) {
	query.StartTimestamp, query.EndTimestamp, query.Step, query.ItemizePrices = c.query.StartTimestamp, c.query.EndTimestamp, "", false
	answer, err := Report(ctx, c.config, query)
	if err != nil {
		return nil, err
	}
	for _, consumer := range answer.Report.Consumers {
		names = append(names, of(consumer))
	}
	return names, nil
}

func (c checker) getNamespace(ctx context.Context, name string) error {
	return c.client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{})
}

// exists tells whether the user can see a namespace.
func (c checker) exists(ctx context.Context, name string) bool {
	return c.getNamespace(ctx, name) == nil
}

// suggestTenant returns the end of an error's message, which is empty if there is nothing to suggest.
func (c checker) suggestTenant(ctx context.Context, name string, known []string) string {
	for _, full := range []string{c.query.Tenant + "-" + name, "tenant-" + name} {
		if slices.Contains(known, full) || c.exists(ctx, full) {
			return question(full)
		}
	}
	known = slices.Concat(known, c.visibleNamespaces(ctx))
	if near := nearest(name, known); near != "" {
		return question(near)
	}
	return question(nearest("tenant-"+name, known))
}

// visibleNamespaces lists them all, or for a user who may not, those that its groups are named after.
func (c checker) visibleNamespaces(ctx context.Context) (names []string) {
	_, err := kube.List(ctx, c.client, &corev1.NamespaceList{}, func(namespace *corev1.Namespace) { names = append(names, namespace.Name) })
	if err == nil {
		return names
	}
	review := &authenticationv1.SelfSubjectReview{}
	_ = c.client.Create(ctx, review) // it only adds suggestions
	for _, group := range review.Status.UserInfo.Groups {
		if end := strings.LastIndex(group, "-"); end > 0 {
			names = append(names, group[:end])
		}
	}
	return names
}

func (c checker) suggestWorkload(ctx context.Context) string {
	all := c.query
	all.Workload, all.GroupBy = "", billingv1.ByWorkload
	known, _ := c.names(ctx, all, func(consumer billingv1.Consumer) string { return consumer.Workload }) // it only adds suggestions
	// A Workload object is named after its source, with a prefix such as "pod-".
	if _, source, _ := strings.Cut(c.query.Workload, "-"); slices.Contains(known, source) {
		return question(source)
	}
	// An application's pods are named after it.
	if i := slices.IndexFunc(known, func(name string) bool { return strings.HasPrefix(name, c.query.Workload+"-") }); i >= 0 {
		return question(known[i])
	}
	return question(nearest(c.query.Workload, known))
}

// nearest returns the known name that is the fewest edits away, if those are so few as to be a slip.
func nearest(name string, known []string) (best string) {
	fewest := 3
	for _, other := range known {
		if edits := levenshtein.ComputeDistance(name, other); edits > 0 && edits < fewest {
			best, fewest = other, edits
		}
	}
	return best
}

func question(name string) string {
	if name == "" {
		return ""
	}
	return "; did you mean " + name + "?"
}
