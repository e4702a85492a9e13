// Package grant writes the Roles and RoleBindings that the controller keeps in users' namespaces.
package grant

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// The ClusterRoles that the chart ships for binding in a namespace.
const (
	ViewRole      = "chandler-view"
	UseRole       = "chandler-use"
	AdminRole     = "chandler-admin"
	InstallerRole = "chandler-installer"
	// ResellerRole writes tenants, and AccountsRole TenantAccounts.
	ResellerRole = "chandler-reseller"
	AccountsRole = "chandler-accounts"
)

// ProtectedLabel marks an object as the platform's. An admission policy keeps charts from changing it.
const ProtectedLabel = "chandler.io/guarded"

// Ours tells whether an object carries the mark that this package puts on what it writes.
func Ours(obj metav1.Object) bool { return obj.GetLabels()[ProtectedLabel] == "true" }

// ClusterRole refers to a ClusterRole.
func ClusterRole(name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name}
}

// Group refers to the people who have a role in a tenant's namespace.
func Group(namespace string, role chandlerv1.TenantRole) rbacv1.Subject {
	return rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: namespace + "-" + string(role)}
}

// SubjectsOf returns all subjects of some bindings, each once and in a stable order.
func SubjectsOf(bindings []rbacv1.RoleBinding) []rbacv1.Subject {
	var subjects []rbacv1.Subject
	for _, binding := range bindings {
		subjects = append(subjects, binding.Subjects...)
	}
	slices.SortFunc(subjects, func(a, b rbacv1.Subject) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(subjects)
}

// Role creates or corrects a Role. It writes nothing if the cached one is right.
func Role(ctx context.Context, c client.Client, meta metav1.ObjectMeta, rules []rbacv1.PolicyRule) error {
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name}}
	_, err := controllerutil.CreateOrPatch(ctx, c, role, func() error {
		Mark(&role.ObjectMeta, meta)
		role.Rules = rules
		return nil
	})
	return Settled(err)
}

// Binding creates or corrects a RoleBinding. It writes nothing if the cached one is right.
func Binding(ctx context.Context, c client.Client, meta metav1.ObjectMeta, role rbacv1.RoleRef, subjects []rbacv1.Subject) error {
	var current rbacv1.RoleBinding
	key := client.ObjectKey{Namespace: meta.Namespace, Name: meta.Name}
	if err := c.Get(ctx, key, &current); err == nil && current.RoleRef != role {
		// A binding cannot change its role. Its deletion causes another reconcile, which creates it anew.
		return remove(ctx, c, &current)
	}
	binding := &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name}}
	_, err := controllerutil.CreateOrPatch(ctx, c, binding, func() error {
		Mark(&binding.ObjectMeta, meta)
		binding.RoleRef, binding.Subjects = role, subjects
		return nil
	})
	return Settled(err)
}

// Revoke deletes the object of obj's type with this key, if this package wrote it.
func Revoke(ctx context.Context, c client.Client, key client.ObjectKey, obj client.Object) error {
	if err := c.Get(ctx, key, obj); err != nil || !Ours(obj) {
		return client.IgnoreNotFound(err)
	}
	return remove(ctx, c, obj)
}

// Settled drops the errors of a write that need no retry: the namespace is being deleted, or the cache is
// behind, and the watch event that updates it will cause another reconcile.
func Settled(err error) error {
	if apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

func remove(ctx context.Context, c client.Client, obj client.Object) error {
	uid := obj.GetUID()
	return client.IgnoreNotFound(c.Delete(ctx, obj, client.Preconditions{UID: &uid}))
}

// Mark gives meta ProtectedLabel, and the labels and owners of want.
func Mark(meta *metav1.ObjectMeta, want metav1.ObjectMeta) {
	metav1.SetMetaDataLabel(meta, ProtectedLabel, "true")
	maps.Copy(meta.Labels, want.Labels)
	meta.OwnerReferences = want.OwnerReferences
}
