// Package tenants refuses a write of a tenant that breaks the rules of resellers, or undoes a suspension from above.
//
// It reads the cluster afresh, and refuses in doubt. Writes through one server take turns within a branch of the tree.
// Those through different servers can race, and the controller then gives the loser nothing.
package tenants

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/capacity"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/internal/server/apps/warn"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// Guard judges writes. Its methods do nothing for a kind that makes no tenants.
type Guard struct {
	// Live has no cache.
	Live     client.Client
	Quotas   corelisters.ResourceQuotaLister
	Releases *mirror.Mirror
	Capacity *capacity.Guard
	// Kinds returns those that are served, and MadeBy the namespaces that a Helm release has made.
	Kinds  func() []*definition.Kind
	MadeBy func(types.NamespacedName) []string

	turns mirror.Turns[string]
}

// Store writes a release.
type Store func(*helmv2.HelmRelease) (*mirror.Record, error)

// Do calls store with the release to write, unless the write is refused.
func (g *Guard) Do(ctx context.Context, w capacity.Write, store Store) (*mirror.Record, error) {
	if !w.Kind.MakesTenants {
		return store(w.After)
	}
	spec, err := tenancy.ReadSpec(w.After)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if keepsSpec(w) && !spec.Suspended {
		return store(w.After)
	}
	next := w.After.DeepCopy()
	if next.Namespace == cozyv1.RootTenant && spec.SubTenants == nil {
		// Nothing is above it, and it asks nothing of what is below.
		release.SetSuspendedFrom(next, suspendedFrom(spec, cozyv1.RootTenant))
		return store(next)
	}
	branch, err := g.branchOf(ctx, next)
	if err != nil {
		return nil, unsure(err)
	}
	done, err := g.turns.Take(ctx, branch)
	if err != nil {
		return nil, unsure(err)
	}
	defer done()
	if err := g.judge(ctx, w, branch, spec, next); err != nil {
		return nil, err
	}
	return store(next)
}

func keepsSpec(w capacity.Write) bool {
	if w.Before == nil || w.Before.Spec.Values == nil || w.After.Spec.Values == nil {
		return false
	}
	return bytes.Equal(w.Before.Spec.Values.Raw, w.After.Spec.Values.Raw)
}

func suspendedFrom(spec tenancy.Spec, namespace string) string {
	if !spec.Suspended {
		return ""
	}
	return namespace
}

// judge returns the refusal of a write, or notes on next from where it is suspended.
func (g *Guard) judge(ctx context.Context, w capacity.Write, branch string, spec tenancy.Spec, next *helmv2.HelmRelease) error {
	t, err := g.locate(ctx, branch, next)
	if err != nil {
		return unsure(err)
	}
	if w.Before == nil && t.Spec != nil {
		return apierrors.NewAlreadyExists(resourceOf(w.Kind), w.Name) // which tells a client to edit it
	}
	writer, err := g.authority(ctx, w.Kind, w.Name, t)
	if err != nil {
		return err
	}
	switch from := t.OwnSuspension(); {
	case from != "" && !spec.Suspended && tenancy.Outranks(from, writer):
		return refusal(w.Kind, w.Name, fmt.Errorf("spec.suspended: it was suspended from %s, and only those who may edit tenants there can lift that", from))
	case from == "" || !spec.Suspended:
		release.SetSuspendedFrom(next, suspendedFrom(spec, writer))
	case tenancy.Outranks(writer, from):
		// No request shows whether it has said "suspended" or only left it. Whoever says so must not be overruled from below.
		release.SetSuspendedFrom(next, writer)
		warn.Client(ctx, fmt.Sprintf("it was suspended from %s, and your write has taken that over; from now on it can be lifted only from %s", from, writer))
	}
	if err := g.measure(ctx, t, w.Before == nil); err != nil {
		return unsure(err)
	}
	if problems := tenancy.CheckEdit(t, spec); len(problems) > 0 {
		return refusal(w.Kind, w.Name, problems.ToAggregate())
	}
	return nil
}

// CheckDelete refuses to delete a tenant that holds a suspension which the user could not lift. Making it anew would
// lift it, and its volumes are what the suspension is to keep.
func (g *Guard) CheckDelete(ctx context.Context, kind *definition.Kind, name string, hr *helmv2.HelmRelease) error {
	if !kind.MakesTenants || hr.Namespace == cozyv1.RootTenant {
		return nil
	}
	branch, err := g.branchOf(ctx, hr)
	if err != nil {
		return unsure(err)
	}
	t, err := g.locate(ctx, branch, hr)
	if err != nil || t.Find(func(each *tenancy.Tenant) bool { return each.OwnSuspension() != "" }) == nil {
		return unsure(err)
	}
	writer, err := g.authority(ctx, kind, name, t)
	if err != nil {
		return err
	}
	// The garbage collector has every right, and deletes for whoever has named an owner.
	hasOwners := len(release.Project(hr, &kind.Settings).OwnerReferences) > 0
	for each := range t.All() {
		switch from := each.OwnSuspension(); {
		case from != "" && tenancy.Outranks(from, writer):
			return refusal(kind, name, fmt.Errorf("%s was suspended from %s, and only those who may delete tenants there can delete it", each.Name(), from))
		case from != "" && tenancy.Outranks(from, hr.Namespace) && hasOwners:
			return refusal(kind, name, fmt.Errorf("%s was suspended from %s; to delete it, first remove metadata.ownerReferences here", each.Name(), from))
		}
	}
	return nil
}

func refusal(kind *definition.Kind, name string, why error) error {
	return apierrors.NewForbidden(resourceOf(kind), name, why)
}

func resourceOf(kind *definition.Kind) schema.GroupResource {
	return schema.GroupResource{Group: kind.CRD.Spec.Group, Resource: kind.CRD.Spec.Names.Plural}
}

// unsure words a failure to read the cluster. It returns nil for nil.
func unsure(err error) error {
	if err == nil {
		return nil
	}
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(status) {
		return status // of the namespace
	}
	return apierrors.NewServiceUnavailable("cannot tell what the tenants above and below it allow: " + err.Error())
}
