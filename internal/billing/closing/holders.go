package closing

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/account"
	"github.com/chandler-io/chandler/internal/kube"
)

// holders are the accounts of all who have had one tenant's name, the first one first.
type holders []*chandlerv1.BillingAccount

// readHolders returns the holders of each name. Tenants that exist are read afresh, since the controller may not have
// seen an edit of a moment ago. Their releases are read before the accounts, which a deletion writes before it begins.
func (c *Closer) readHolders(ctx context.Context) (map[string]holders, error) {
	releases, err := account.ReadReleases(ctx, c.Clients.Client)
	if err != nil {
		return nil, err
	}
	payers, err := c.readPayers(ctx)
	if err != nil {
		return nil, err
	}
	accounts := map[string]*chandlerv1.BillingAccount{}
	_, err = kube.List(ctx, c.Clients.Client, &chandlerv1.BillingAccountList{}, func(a *chandlerv1.BillingAccount) { accounts[a.Name] = a })
	if err != nil {
		return nil, fmt.Errorf("reading the BillingAccounts: %w", err)
	}
	present := map[string]*chandlerv1.BillingAccount{}
	for _, namespace := range payers {
		a := account.New(namespace)
		if stored := accounts[a.Name]; stored != nil {
			a = stored
		}
		if err := account.Refresh(a, namespace, releases.Of(namespace)); err != nil {
			return nil, err
		}
		accounts[a.Name], present[namespace.Name] = a, a
	}
	return byTenant(accounts, present)
}

func byTenant(accounts, present map[string]*chandlerv1.BillingAccount) (map[string]holders, error) {
	all := map[string]holders{}
	bySince := func(a, b *chandlerv1.BillingAccount) int { return a.Spec.Since.Compare(b.Spec.Since.Time) }
	for _, a := range slices.SortedFunc(maps.Values(accounts), bySince) {
		if err := account.CheckFormat(a); err != nil {
			return nil, err
		}
		if now := present[a.Spec.Tenant]; now == nil || !account.Supersedes(now, a) {
			all[a.Spec.Tenant] = append(all[a.Spec.Tenant], a)
		}
	}
	return all, nil
}

// readPayers returns the namespaces of the tenants directly below the root.
func (c *Closer) readPayers(ctx context.Context) (map[string]*corev1.Namespace, error) {
	payers := map[string]*corev1.Namespace{}
	_, err := kube.List(ctx, c.Clients.Client, &corev1.NamespaceList{}, func(namespace *corev1.Namespace) {
		if account.IsPayer(namespace) {
			payers[namespace.Name] = namespace
		}
	}, client.HasLabels{cozyv1.TenantLabel(cozyv1.RootTenant)})
	if err != nil {
		return nil, fmt.Errorf("reading the tenants' namespaces: %w", err)
	}
	return payers, nil
}

// term is the part of a month in which one holder answers for a name. That lasts until the next holder comes, since
// what a deleted tenant had takes a while to go.
type term struct {
	span
	// holder is nil for a tenant that was deleted before Chandler kept accounts.
	holder *chandlerv1.BillingAccount
}

// terms divides a month among the holders, leaving no second out. A holder may be nil only if it is the first.
func (h holders) terms(month span) (terms []term) {
	for i, holder := range h {
		t := term{month, holder}
		if i > 0 {
			t.start = holder.Spec.Since.Time
		}
		if i+1 < len(h) {
			t.end = h[i+1].Spec.Since.Time
		}
		if t.span = t.within(month); !t.isEmpty() {
			terms = append(terms, t)
		}
	}
	return terms
}

// hadTenant tells whether the holder existed at some time in its term, and so gets an invoice even without usage.
func (t term) hadTenant() bool {
	if t.holder == nil {
		return false
	}
	spec := t.holder.Spec
	return spec.Since.Time.Before(t.end) && (spec.Until == nil || spec.Until.After(t.start))
}

// hasUnknownHolder tells whether someone without an account has had a name. Usage that was metered before the first
// account shows that. Usage from before both metering and the account shows nothing, unless the account was restored
// along with it: it has been imported, and goes to the first account.
func (d *draft) hasUnknownHolder(ctx context.Context, tenant string, known holders) (bool, error) {
	if len(known) == 0 {
		return true, nil
	}
	before := span{d.span.start, known[0].Spec.Since.Time}.within(d.span)
	metered := d.usage.meteredPart(d.span)
	if restored := known[0].Spec.Since.Time.Before(metered.start); !restored {
		before = before.within(metered)
	}
	consumers, err := d.consumersIn(ctx, tenant, before)
	return slices.ContainsFunc(consumers, func(c billingv1.Consumer) bool { return !c.Synthetic }), err
}
