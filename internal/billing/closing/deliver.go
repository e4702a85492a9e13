package closing

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/account"
	"github.com/chandler-io/chandler/internal/billing/invoice"
)

// deliver copies invoices into the namespaces of their tenants.
func (c *Closer) deliver(ctx context.Context, records []*chandlerv1.InvoiceRecord) error {
	var group errgroup.Group // one that fails does not hold up the others
	group.SetLimit(writers)
	for _, record := range records {
		group.Go(func() error {
			if err := c.deliverOne(ctx, record); err != nil {
				return fmt.Errorf("invoice %s: %w", record.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// deliverOne gives nothing to a tenant that is gone, nor to a later one with its name.
func (c *Closer) deliverOne(ctx context.Context, record *chandlerv1.InvoiceRecord) error {
	if _, err := invoice.Unpack(record.Name, &record.Spec); err != nil {
		return err // a copy of a later format would lack what this release does not know
	}
	namespace := &corev1.Namespace{}
	if err := c.Clients.Client.Get(ctx, client.ObjectKey{Name: record.Spec.Tenant}, namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	if since := record.Spec.TenantSince; since == nil || !since.Time.Equal(account.Since(namespace)) {
		return nil
	}
	err := c.Clients.Client.Create(ctx, &chandlerv1.Invoice{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace.Name, Name: record.Name, Labels: record.Labels,
			// Should the name change hands before this arrives, the garbage collector takes it away.
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: namespace.Name, UID: namespace.UID}},
		},
		Spec: record.Spec,
	})
	if apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}
