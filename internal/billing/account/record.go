package account

import (
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// Releases holds the releases of the tenants directly below the root, by the name that Helm marks their objects with.
type Releases map[types.NamespacedName]*helmv2.HelmRelease

// ReadReleases looks in the root's namespace alone, so nothing that a tenant can write has a say in its invoice.
func ReadReleases(ctx context.Context, c client.Reader) (Releases, error) {
	var definitions cozyv1.ApplicationDefinitionList
	if err := c.List(ctx, &definitions); err != nil {
		return nil, fmt.Errorf("reading the ApplicationDefinitions: %w", err)
	}
	var kinds []string
	for i := range definitions.Items {
		if def := &definitions.Items[i]; definition.MakesTenants(def) {
			kinds = append(kinds, def.Spec.Application.Kind)
		}
	}
	var list helmv2.HelmReleaseList
	if err := c.List(ctx, &list, client.InNamespace(cozyv1.RootTenant)); err != nil {
		return nil, fmt.Errorf("reading the tenants in %s: %w", cozyv1.RootTenant, err)
	}
	releases := Releases{}
	for i := range list.Items {
		if hr := &list.Items[i]; slices.Contains(kinds, hr.Labels[appsv1.KindLabel]) {
			releases[release.HelmName(hr)] = hr
		}
	}
	return releases, nil
}

// Of returns the release that has made a namespace, or nil.
func (r Releases) Of(namespace *corev1.Namespace) *helmv2.HelmRelease {
	return r[helmrecord.Maker(namespace)]
}

// Refresh brings an account up to its namespace and to the release that has made that. Without a release, as when the
// tenant is being deleted, the account keeps its customer.
func Refresh(a *chandlerv1.BillingAccount, namespace *corev1.Namespace, hr *helmv2.HelmRelease) error {
	if err := CheckFormat(a); err != nil {
		return err
	}
	a.Spec.NamespaceUID, a.Spec.Until = namespace.UID, namespace.DeletionTimestamp
	if hr == nil || isSuccessor(hr, a, namespace) {
		return nil
	}
	spec, err := tenancy.ReadSpec(hr)
	if err != nil {
		return err
	}
	a.Spec.ReleaseUID = hr.UID
	a.Spec.Customer = chandlerv1.Customer{
		Name: spec.Billing.Name, Reference: spec.Billing.Reference, DiscountPercent: spec.Billing.DiscountPercent.String(),
	}
	return nil
}

// isSuccessor tells whether a release is that of a new tenant, which waits for the namespace of the old one to go.
func isSuccessor(hr *helmv2.HelmRelease, a *chandlerv1.BillingAccount, namespace *corev1.Namespace) bool {
	return namespace.DeletionTimestamp != nil && hr.UID != a.Spec.ReleaseUID && hr.CreationTimestamp.After(namespace.CreationTimestamp.Time)
}

// Record creates or updates the account of a payer's namespace. hr may be nil. It fails with AlreadyExists or
// Conflict if another writer was first.
func Record(ctx context.Context, c client.Client, namespace *corev1.Namespace, hr *helmv2.HelmRelease) error {
	a := New(namespace)
	stored := &chandlerv1.BillingAccount{}
	err := c.Get(ctx, client.ObjectKeyFromObject(a), stored)
	if err == nil {
		a = stored.DeepCopy()
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	if err := Refresh(a, namespace, hr); err != nil {
		return err
	}
	switch {
	case a.ResourceVersion == "":
		return c.Create(ctx, a)
	case equality.Semantic.DeepEqual(a.Spec, stored.Spec):
		return nil
	}
	return c.Update(ctx, a)
}
