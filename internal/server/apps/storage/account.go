package storage

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/account"
	"github.com/chandler-io/chandler/internal/release"
)

// recordAccount saves what the last invoice of a tenant directly below the root will need, before its release goes.
// The controller does that too, but may be down or may not have seen the latest edit.
func (b *Backend) recordAccount(ctx context.Context, hr *helmv2.HelmRelease) error {
	if !b.Kind().MakesTenants || hr.Namespace != cozyv1.RootTenant {
		return nil
	}
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	for _, name := range b.namespaces.MadeBy(release.HelmName(hr)) {
		err := retry.OnError(retry.DefaultBackoff, lostRace, func() error {
			namespace := &corev1.Namespace{}
			if err := b.namespaces.Live.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil || !account.IsPayer(namespace) {
				return client.IgnoreNotFound(err)
			}
			return account.Record(ctx, b.namespaces.Live, namespace, hr)
		})
		if err != nil {
			return apierrors.NewServiceUnavailable("cannot save the tenant's spec.billing for its last invoice; try again: " + err.Error())
		}
	}
	return nil
}
