package usagereport

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/account"
)

// tenure keeps the usage of a name's earlier holders from its present one. The zero value hides nothing.
type tenure struct {
	since int64
	// Segments that began before inheritsBefore are the present holder's too, as synthetic ones then are. They have come
	// from another cluster or a demonstration, so the age of the namespace says nothing about them.
	inheritsBefore int64
}

// clip returns the part of a record that the present holder may see, which can be empty.
func (t tenure) clip(r chandlerv1.UsageRecord) chandlerv1.UsageRecord {
	inherited := t.inheritsBefore != 0 && (r.Synthetic || r.Start < t.inheritsBefore)
	if r.Subject == chandlerv1.SubjectSegment && !inherited {
		r.From = max(r.From, t.since)
	}
	return r
}

// tenureOf returns what the caller may see of the tenant that it has asked for. Whoever may read every tenant sees all.
func (r *REST) tenureOf(ctx context.Context, g *gathered) (tenure, error) {
	if g.query.Tenant == "" {
		return tenure{}, nil
	}
	if everything, err := r.mayRead(ctx, ""); everything || err != nil {
		return tenure{}, err
	}
	namespace, err := r.readNamespace(ctx, g.query.Tenant)
	if namespace == nil {
		return tenure{}, err // a right in a namespace that is gone was given for what it has left behind
	}
	t := tenure{since: account.Since(namespace).Unix()}
	if g.query.StartTimestamp.Unix() >= t.since {
		return t, nil
	}
	meteringSince := g.ledger.Status.MeteringSince.Time
	inherits, err := r.inherits(ctx, namespace, meteringSince)
	if inherits {
		t.inheritsBefore = meteringSince.Unix()
	}
	return t, err
}

// inherits tells whether nothing is known of who had a namespace's name before metering began. It is known if the
// payer had a predecessor, or an account at that time: then the namespace's annotation has been kept all along.
func (r *REST) inherits(ctx context.Context, namespace *corev1.Namespace, meteringSince time.Time) (bool, error) {
	name := account.PayerOf(namespace)
	if name == "" {
		return true, nil
	}
	payer, err := r.readNamespace(ctx, name)
	if payer == nil {
		return false, err
	}
	holders, err := account.Holders(ctx, r.client, name)
	known := slices.ContainsFunc(holders, func(a chandlerv1.BillingAccount) bool {
		return a.Spec.Since.Time.Before(account.Since(payer)) || a.Spec.Since.Time.Before(meteringSince)
	})
	return !known && err == nil, err
}

// readNamespace returns nil for one that does not exist.
func (r *REST) readNamespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace := &corev1.Namespace{}
	if err := r.client.Get(ctx, client.ObjectKey{Name: name}, namespace); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading namespace %s: %w", name, err)
	}
	return namespace, nil
}
