// Package kubeconfig issues, lists and revokes the kubeconfigs of a tenant's programs, with the user's own rights.
// Each stands on a TenantAccount.
package kubeconfig

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/terminal"
)

// Tenant has the accounts of one tenant.
type Tenant struct {
	Namespace string

	config *rest.Config
	client client.Client
}

// Open finds a tenant by its namespace, or by that without the prefix.
func Open(ctx context.Context, config *rest.Config, name string) (*Tenant, error) {
	c, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	t := &Tenant{Namespace: "tenant-" + strings.TrimPrefix(name, "tenant-"), config: config, client: c}
	var namespace corev1.Namespace
	switch err := c.Get(ctx, client.ObjectKey{Name: t.Namespace}, &namespace); {
	case apierrors.IsNotFound(err), err == nil && !cozyv1.IsTenant(namespace.Name, namespace.Labels):
		return nil, fmt.Errorf(`--tenant: no tenant has the namespace %s; "kubectl get tenants -A" shows them`, t.Namespace)
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("--tenant: you have no role in %s, or there is no such tenant", t.Namespace)
	default:
		return t, err
	}
}

func (t *Tenant) accounts(ctx context.Context) ([]chandlerv1.TenantAccount, error) {
	var list chandlerv1.TenantAccountList
	err := t.client.List(ctx, &list, client.InNamespace(t.Namespace))
	return list.Items, t.explain(err)
}

// explain words a refusal by RBAC. One by a policy says why itself.
func (t *Tenant) explain(err error) error {
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), `resource "tenantaccounts"`) {
		return fmt.Errorf("kubeconfigs are managed by the people in group %s-admin and by those above, and never with a kubeconfig: %w", t.Namespace, err)
	}
	return err
}

// List prints a table of the tenant's own accounts.
func (t *Tenant) List(ctx context.Context, out io.Writer) error {
	accounts, err := t.accounts(ctx)
	if err != nil {
		return err
	}
	if len(accounts) == 0 {
		_, err := fmt.Fprintf(out, "%s has no kubeconfigs.\n", t.Namespace)
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NAME\tROLE\tEXPIRES\tAGE\tISSUED TO")
	for _, a := range accounts {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", a.Name, a.Spec.Role, a.Spec.ExpiresAt.UTC().Format(time.RFC3339),
			duration.HumanDuration(time.Since(a.CreationTimestamp.Time)), terminal.Line(a.Spec.Holder))
	}
	return table.Flush()
}

// Revoke ends an account's tokens. kube-apiserver goes on taking one for up to 10 seconds.
func (t *Tenant) Revoke(ctx context.Context, name string, notes io.Writer) error {
	account := &chandlerv1.TenantAccount{}
	if err := t.client.Get(ctx, client.ObjectKey{Namespace: t.Namespace, Name: name}, account); apierrors.IsNotFound(err) {
		return fmt.Errorf(`%s has no kubeconfig %q; "chandler kubeconfig list" shows those that it has`, t.Namespace, name)
	} else if err != nil {
		return t.explain(err)
	}
	// This comes first, since it is what ends the tokens, also while the controller is down. If it fails, the command can be repeated.
	identity := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: chandlerv1.AccountsNamespace, Name: account.ServiceAccountName()}}
	switch err := client.IgnoreNotFound(t.client.Delete(ctx, identity)); {
	case apierrors.IsForbidden(err) && account.Status.Ready:
		fmt.Fprintln(notes, "warning: you are in no admin group of this tenant, so its token lasts until Chandler's controller has seen this")
	case err != nil && !apierrors.IsForbidden(err):
		return err
	}
	return client.IgnoreNotFound(t.client.Delete(ctx, account, client.Preconditions{UID: &account.UID}))
}
