package access

import (
	"context"
	"errors"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/grant"
)

const (
	// roleSuffix follows a release's name in the names of its Role and RoleBinding.
	roleSuffix = "-chandler-access"
	// usersIndex finds the bindings whose subjects may read exposed objects.
	usersIndex = "bindsUsers"
)

// bindsUsers tells whether a RoleBinding gives the use or the admin role.
func bindsUsers(obj client.Object) bool {
	role := obj.(*rbacv1.RoleBinding).RoleRef
	return role == grant.ClusterRole(grant.UseRole) || role == grant.ClusterRole(grant.AdminRole)
}

// grant lets the namespace's users read exactly these resources.
func (r *reconciler) grant(ctx context.Context, app application, resources []appsv1.ExposedResource) error {
	if len(resources) == 0 {
		return r.revoke(ctx, client.ObjectKeyFromObject(app.release))
	}
	meta := app.ownedMeta(app.release.Name + roleSuffix)
	if err := grant.Role(ctx, r.client, meta, rules(resources)); err != nil {
		return err
	}
	subjects, err := r.users(ctx, meta.Namespace)
	if err != nil {
		return err
	}
	return grant.Binding(ctx, r.client, meta, rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name}, subjects)
}

func (r *reconciler) revoke(ctx context.Context, release client.ObjectKey) error {
	key := client.ObjectKey{Namespace: release.Namespace, Name: release.Name + roleSuffix}
	return errors.Join(grant.Revoke(ctx, r.client, key, &rbacv1.RoleBinding{}), grant.Revoke(ctx, r.client, key, &rbacv1.Role{}))
}

// rules has no rule for a kind with no object, because a rule without names covers every object.
func rules(resources []appsv1.ExposedResource) (rules []rbacv1.PolicyRule) {
	for _, kind := range append(slices.Clone(selectableKinds), monitorKind) {
		var names []string
		for _, resource := range resources {
			if resource.Kind == kind.Kind {
				names = append(names, resource.Name)
			}
		}
		if len(names) > 0 {
			rules = append(rules, rbacv1.PolicyRule{
				APIGroups: []string{kind.Group}, Resources: []string{kind.resource},
				ResourceNames: names, Verbs: []string{"get", "list", "watch"},
			})
		}
	}
	return rules
}

// users returns whoever is bound to the use or the admin role in a namespace, in a stable order.
func (r *reconciler) users(ctx context.Context, namespace string) ([]rbacv1.Subject, error) {
	var bindings rbacv1.RoleBindingList
	if err := r.client.List(ctx, &bindings, client.InNamespace(namespace), client.MatchingFields{usersIndex: "true"}); err != nil {
		return nil, err
	}
	return grant.SubjectsOf(bindings.Items), nil
}
