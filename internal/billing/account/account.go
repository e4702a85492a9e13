// Package account keeps BillingAccounts, and tells apart the tenants that have had one name.
//
// Usage is recorded by the name of its namespace, and a name can pass to another customer. It does so at the time in
// the new namespace's SinceAnnotation: what lies before belongs to whoever had the name then.
package account

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// Since returns the time since which a namespace's name has stood for its present tenant.
func Since(namespace *corev1.Namespace) time.Time {
	if since, err := time.Parse(time.RFC3339, namespace.Annotations[chandlerv1.SinceAnnotation]); err == nil {
		return since.UTC().Truncate(time.Second)
	}
	return namespace.CreationTimestamp.UTC()
}

// PayerOf returns the tenant whose invoice a namespace goes on, or nothing.
func PayerOf(namespace *corev1.Namespace) string {
	return usage.Payer(namespace.Name, cozyv1.Ancestors(namespace.Name, namespace.Labels))
}

// IsPayer tells whether a namespace is that of a tenant directly below the root.
func IsPayer(namespace *corev1.Namespace) bool {
	return cozyv1.IsTenant(namespace.Name, namespace.Labels) && PayerOf(namespace) == namespace.Name
}

// New returns the account of a payer's namespace, with no customer.
func New(namespace *corev1.Namespace) *chandlerv1.BillingAccount {
	since := Since(namespace)
	return &chandlerv1.BillingAccount{
		ObjectMeta: metav1.ObjectMeta{
			Name:   fmt.Sprintf("%s.%d", namespace.Name, since.Unix()),
			Labels: map[string]string{chandlerv1.PayerLabel: namespace.Name},
		},
		Spec: chandlerv1.BillingAccountSpec{
			Format: chandlerv1.AccountFormat, Tenant: namespace.Name, Since: metav1.NewTime(since), NamespaceUID: namespace.UID,
		},
	}
}

// Supersedes tells whether another account of the same namespace is void, because the platform has moved the
// namespace's SinceAnnotation back to say that it is an earlier tenant.
func Supersedes(present, other *chandlerv1.BillingAccount) bool {
	return other.Spec.NamespaceUID == present.Spec.NamespaceUID && other.Spec.Since.After(present.Spec.Since.Time)
}

// Holders returns the accounts of all who have had a payer's name, the first one first.
func Holders(ctx context.Context, c client.Reader, payer string) ([]chandlerv1.BillingAccount, error) {
	var list chandlerv1.BillingAccountList
	if err := c.List(ctx, &list, client.MatchingLabels{chandlerv1.PayerLabel: payer}); err != nil {
		return nil, fmt.Errorf("reading the BillingAccounts of %s: %w", payer, err)
	}
	slices.SortFunc(list.Items, func(a, b chandlerv1.BillingAccount) int { return a.Spec.Since.Compare(b.Spec.Since.Time) })
	return list.Items, nil
}

// CheckFormat refuses an account that this release would misread, or damage by writing.
func CheckFormat(a *chandlerv1.BillingAccount) error {
	if a.Spec.Format != chandlerv1.AccountFormat {
		return fmt.Errorf("BillingAccount %s has format %d, and this release knows format %d; use a later one", a.Name, a.Spec.Format, chandlerv1.AccountFormat)
	}
	return nil
}
