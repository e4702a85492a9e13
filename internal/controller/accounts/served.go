package accounts

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// Served returns the accounts of some namespaces that are to have their roles, in a stable order and for reading only.
func Served(ctx context.Context, cached client.Reader, namespaces ...string) (served []*chandlerv1.TenantAccount, _ error) {
	for _, namespace := range namespaces {
		var list chandlerv1.TenantAccountList
		if err := cached.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		own := slices.DeleteFunc(list.Items, func(a chandlerv1.TenantAccount) bool { return a.DeletionTimestamp != nil })
		slices.SortFunc(own, func(a, b chandlerv1.TenantAccount) int {
			return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
		})
		for i := range min(len(own), chandlerv1.MaxAccounts) {
			served = append(served, &own[i])
		}
	}
	return served, nil
}

// Subject refers to an account in a RoleBinding.
func Subject(account *chandlerv1.TenantAccount) rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: chandlerv1.AccountsNamespace, Name: account.ServiceAccountName()}
}

// Reach names a tenant's namespace and those below it, less those that are being deleted.
func Reach(ctx context.Context, cached client.Reader, namespace string) []string {
	var below corev1.NamespaceList
	// The cache fails only when the process is stopping.
	_ = cached.List(ctx, &below, client.HasLabels{cozyv1.TenantLabel(namespace)}, client.UnsafeDisableDeepCopy)
	names := []string{namespace}
	for _, each := range below.Items {
		if each.Name != namespace && each.DeletionTimestamp == nil && cozyv1.IsTenant(each.Name, each.Labels) {
			names = append(names, each.Name)
		}
	}
	return names
}
