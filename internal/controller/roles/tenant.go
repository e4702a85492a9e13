package roles

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/accounts"
	"github.com/chandler-io/chandler/internal/controller/grant"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// tenantBinding gives a ClusterRole to those who have a role in a tenant, or in one above it.
type tenantBinding struct {
	clusterRole string
	holders     chandlerv1.TenantRole
	// peopleOnly leaves out TenantAccounts, and resellersOnly the namespaces of other tenants.
	peopleOnly, resellersOnly bool
}

// tenantBindings is by the name of the RoleBinding.
var tenantBindings = map[string]tenantBinding{
	"chandler-tenant-view":  {clusterRole: grant.ViewRole, holders: chandlerv1.RoleView},
	"chandler-tenant-use":   {clusterRole: grant.UseRole, holders: chandlerv1.RoleUse},
	"chandler-tenant-admin": {clusterRole: grant.AdminRole, holders: chandlerv1.RoleAdmin},
	tenancy.ResellerBinding: {clusterRole: grant.ResellerRole, holders: chandlerv1.RoleAdmin, resellersOnly: true},
	// An account that could make another would outlive its own revocation.
	"chandler-tenant-accounts": {clusterRole: grant.AccountsRole, holders: chandlerv1.RoleAdmin, peopleOnly: true},
}

func (b tenantBinding) belongsIn(namespace metav1.Object) bool {
	labels := namespace.GetLabels()
	return cozyv1.IsTenant(namespace.GetName(), labels) && (!b.resellersOnly || labels[cozyv1.ResellerLabel] == "true")
}

// IsTenantBinding tells whether a RoleBinding has the name of one that gives a tenant's groups their roles.
func IsTenantBinding(binding client.Object) bool {
	_, found := tenantBindings[binding.GetName()]
	return found
}

// Bound tells whether a tenant's namespace has each RoleBinding of its groups. cached is grant.NewCluster's cache.
func Bound(ctx context.Context, cached client.Reader, namespace metav1.Object) bool {
	for name, binding := range tenantBindings {
		key := client.ObjectKey{Namespace: namespace.GetName(), Name: name}
		if binding.belongsIn(namespace) && cached.Get(ctx, key, &rbacv1.RoleBinding{}, client.UnsafeDisableDeepCopy) != nil {
			return false
		}
	}
	return true
}

// bindTenant binds the groups and accounts of a tenant and its ancestors, and unbinds them if the namespace is no tenant's.
func (r *namespaceReconciler) bindTenant(ctx context.Context, namespace *corev1.Namespace) error {
	tenants := append(cozyv1.Ancestors(namespace.Name, namespace.Labels), namespace.Name)
	served, err := accounts.Served(ctx, r.cached, tenants...)
	if err != nil {
		return err
	}
	for name, binding := range tenantBindings {
		if !binding.belongsIn(namespace) {
			key := client.ObjectKey{Namespace: namespace.Name, Name: name}
			err = errors.Join(err, grant.Revoke(ctx, r.client, key, &rbacv1.RoleBinding{}))
			continue
		}
		var subjects []rbacv1.Subject
		for _, tenant := range tenants {
			subjects = append(subjects, grant.Group(tenant, binding.holders))
		}
		for _, account := range served {
			if account.Spec.Role == binding.holders && !binding.peopleOnly {
				subjects = append(subjects, accounts.Subject(account))
			}
		}
		meta := metav1.ObjectMeta{Namespace: namespace.Name, Name: name}
		err = errors.Join(err, grant.Binding(ctx, r.client, meta, grant.ClusterRole(binding.clusterRole), subjects))
	}
	return err
}

// reachedBy returns the namespaces in which an account has its role.
func (r *namespaceReconciler) reachedBy(ctx context.Context, account client.Object) (requests []reconcile.Request) {
	for _, name := range accounts.Reach(ctx, r.client, account.GetNamespace()) {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
	}
	return requests
}
