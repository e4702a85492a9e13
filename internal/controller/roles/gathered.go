package roles

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/grant"
)

// Lacking returns the roles of tenants and charts into which Kubernetes has yet to gather a definition's kind.
// A role that is missing or wholly empty is not among them: nothing gathers it, so waiting would not help.
func Lacking(ctx context.Context, roles client.Reader, group string, def *cozyv1.ApplicationDefinition) ([]string, error) {
	rules := kindRules(group, *def)
	var lacking []string
	for name, wanted := range map[string][]rbacv1.PolicyRule{
		grant.ViewRole:      rules[readRole],
		grant.UseRole:       slices.Concat(rules[readRole], rules[useRole]),
		grant.AdminRole:     slices.Concat(rules[readRole], rules[useRole], rules[writeRole]),
		grant.InstallerRole: rules[writeRole],
	} {
		var role rbacv1.ClusterRole
		if err := roles.Get(ctx, client.ObjectKey{Name: name}, &role); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if covered, _ := validation.Covers(role.Rules, wanted); !covered && len(role.Rules) > 0 {
			lacking = append(lacking, name)
		}
	}
	slices.Sort(lacking)
	return lacking, nil
}
