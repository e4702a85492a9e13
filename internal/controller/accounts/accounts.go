// Package accounts keeps a ServiceAccount for each TenantAccount, and lets its holder request tokens for it.
// Package roles binds it. The controller never sees a token, and deleting the ServiceAccount ends them all.
package accounts

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/grant"
)

const (
	// accountAnnotation on a ServiceAccount names its TenantAccount, as NAMESPACE/NAME. It is also the name of an index.
	accountAnnotation = "chandler.io/account"
	// bindingTime is how long a new account waits for its bindings before its holder may have a token all the same.
	bindingTime = 10 * time.Second
)

type reconciler struct {
	// client has the accounts and their ServiceAccounts in its cache, and grants the namespaces, Roles and RoleBindings.
	client, grants client.Client
}

// Setup adds the reconciler to a manager. grants comes from grant.NewCluster.
func Setup(ctx context.Context, mgr manager.Manager, grants cluster.Cluster) error {
	err := mgr.GetFieldIndexer().IndexField(ctx, &corev1.ServiceAccount{}, accountAnnotation, func(o client.Object) []string {
		return []string{o.GetAnnotations()[accountAnnotation]}
	})
	if err != nil {
		return err
	}
	itsAccount := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		name, err := toolscache.ParseObjectName(o.GetAnnotations()[accountAnnotation])
		if err != nil || name.Namespace == "" {
			return nil
		}
		return []reconcile.Request{{NamespacedName: name.AsNamespacedName()}}
	})
	return builder.ControllerManagedBy(mgr).Named("accounts").
		For(&chandlerv1.TenantAccount{}).
		Watches(&corev1.ServiceAccount{}, itsAccount).
		Complete(&reconciler{client: mgr.GetClient(), grants: grants.GetClient()})
}

// Reconcile takes the key of a TenantAccount.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	account := &chandlerv1.TenantAccount{}
	if err := r.client.Get(ctx, req.NamespacedName, account); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if account.UID == "" || account.DeletionTimestamp != nil {
		return reconcile.Result{}, r.endOthers(ctx, req.NamespacedName, "")
	}
	left := time.Until(account.Spec.ExpiresAt.Time)
	if left <= 0 {
		expire := client.IgnoreNotFound(r.client.Delete(ctx, account, client.Preconditions{UID: &account.UID}))
		return reconcile.Result{}, errors.Join(expire, r.endOthers(ctx, req.NamespacedName, ""))
	}
	if err := r.endOthers(ctx, req.NamespacedName, account.ServiceAccountName()); err != nil {
		return reconcile.Result{}, err
	}
	again, err := r.serve(ctx, account)
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: min(left, again)}, nil
}

// endOthers deletes the ServiceAccounts that were made for an account's name, but for one.
func (r *reconciler) endOthers(ctx context.Context, key client.ObjectKey, kept string) error {
	var made corev1.ServiceAccountList
	errs := r.client.List(ctx, &made, client.InNamespace(chandlerv1.AccountsNamespace), client.MatchingFields{accountAnnotation: key.String()})
	for _, each := range made.Items {
		if each.Name != kept {
			errs = errors.Join(errs, client.IgnoreNotFound(r.client.Delete(ctx, &each)))
		}
	}
	return errs
}

// serve makes what an account needs, and returns how soon to look again.
func (r *reconciler) serve(ctx context.Context, account *chandlerv1.TenantAccount) (time.Duration, error) {
	var namespace corev1.Namespace
	if err := r.grants.Get(ctx, client.ObjectKey{Name: account.Namespace}, &namespace); err != nil {
		return 0, err
	}
	served, err := Served(ctx, r.client, account.Namespace)
	isServed := slices.ContainsFunc(served, func(other *chandlerv1.TenantAccount) bool { return other.UID == account.UID })
	if err != nil || !isServed || !cozyv1.IsTenant(namespace.Name, namespace.Labels) {
		return time.Minute, err
	}
	identity := &corev1.ServiceAccount{}
	key := client.ObjectKey{Namespace: chandlerv1.AccountsNamespace, Name: account.ServiceAccountName()}
	if err := r.client.Get(ctx, key, identity); client.IgnoreNotFound(err) != nil {
		return 0, err
	}
	if identity.UID == "" {
		// Its event brings the next pass.
		return time.Minute, grant.Settled(r.client.Create(ctx, newServiceAccount(account, &namespace)))
	}
	// Whoever gets a token expects it to work.
	if time.Since(identity.CreationTimestamp.Time) < bindingTime && !r.isBound(ctx, account) {
		return 50 * time.Millisecond, nil
	}
	holder := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: account.Spec.Holder}}
	var admins []rbacv1.Subject
	for _, tenant := range append(cozyv1.Ancestors(namespace.Name, namespace.Labels), namespace.Name) {
		admins = append(admins, grant.Group(tenant, chandlerv1.RoleAdmin))
	}
	// With the second, a revocation does not depend on the controller.
	err = errors.Join(r.allow(ctx, identity, "create", "serviceaccounts/token", holder), r.allow(ctx, identity, "delete", "serviceaccounts", admins))
	if err != nil || account.Status.Ready {
		return time.Hour, err
	}
	before := account.DeepCopy()
	account.Status.Ready = true
	return time.Hour, client.IgnoreNotFound(r.client.Status().Patch(ctx, account, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

// newServiceAccount makes the tenant's namespace the owner, so that the tokens end with the tenant while Chandler is down too.
func newServiceAccount(account *chandlerv1.TenantAccount, namespace *corev1.Namespace) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{AutomountServiceAccountToken: ptr.To(false), ObjectMeta: metav1.ObjectMeta{
		Namespace: chandlerv1.AccountsNamespace, Name: account.ServiceAccountName(),
		Annotations:     map[string]string{accountAnnotation: client.ObjectKeyFromObject(account).String()},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: namespace.Name, UID: namespace.UID}},
	}}
}

// isBound reports whether an account is in each of the controller's bindings that has the people of its role.
func (r *reconciler) isBound(ctx context.Context, account *chandlerv1.TenantAccount) bool {
	people := grant.Group(account.Namespace, account.Spec.Role)
	for _, namespace := range Reach(ctx, r.grants, account.Namespace) {
		var bindings rbacv1.RoleBindingList
		_ = r.grants.List(ctx, &bindings, client.InNamespace(namespace), client.UnsafeDisableDeepCopy) // from the cache
		theirs := slices.DeleteFunc(bindings.Items, func(b rbacv1.RoleBinding) bool {
			return !grant.Ours(&b) || b.RoleRef.Name == grant.AccountsRole || !slices.Contains(b.Subjects, people)
		})
		if len(theirs) == 0 || slices.ContainsFunc(theirs, func(b rbacv1.RoleBinding) bool { return !slices.Contains(b.Subjects, Subject(account)) }) {
			return false
		}
	}
	return true
}

// allow gives subjects one verb on one ServiceAccount, for as long as that lasts.
func (r *reconciler) allow(ctx context.Context, identity *corev1.ServiceAccount, verb, resource string, subjects []rbacv1.Subject) error {
	meta := metav1.ObjectMeta{
		Namespace: identity.Namespace, Name: identity.Name + "." + verb,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ServiceAccount", Name: identity.Name, UID: identity.UID}},
	}
	rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, ResourceNames: []string{identity.Name}, Verbs: []string{verb}}
	if err := grant.Role(ctx, r.grants, meta, []rbacv1.PolicyRule{rule}); err != nil {
		return err
	}
	return grant.Binding(ctx, r.grants, meta, rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: meta.Name}, subjects)
}
