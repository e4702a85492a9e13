package tenants

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// branchOf names the branch of a tenant's release. It is empty for one below the root that has no namespace yet.
func (g *Guard) branchOf(ctx context.Context, hr *helmv2.HelmRelease) (string, error) {
	if hr.Namespace == cozyv1.RootTenant {
		if made := g.MadeBy(release.HelmName(hr)); len(made) > 0 {
			return made[0], nil
		}
		return "", nil
	}
	var parent corev1.Namespace
	if err := g.Live.Get(ctx, client.ObjectKey{Name: hr.Namespace}, &parent); err != nil {
		return "", err
	}
	return tenancy.Branch(&parent), nil
}

// locate reads a branch, and returns the tenant of a release as it is stored. One that is not there is added without a spec.
func (g *Guard) locate(ctx context.Context, branch string, hr *helmv2.HelmRelease) (*tenancy.Tenant, error) {
	root, err := g.readTree(ctx, branch)
	if err != nil {
		return nil, err
	}
	stored := root.Find(func(each *tenancy.Tenant) bool {
		return each.Release != nil && each.Release.Namespace == hr.Namespace && each.Release.Name == hr.Name
	})
	if stored != nil {
		return stored, nil
	}
	parent := root.Find(func(each *tenancy.Tenant) bool { return each.Namespace != nil && each.Name() == hr.Namespace })
	if parent == nil {
		return nil, fmt.Errorf("namespace %s is not below %s", hr.Namespace, branch)
	}
	added := parent.AddChild(hr)
	added.Spec = nil
	return added, nil
}

func (g *Guard) readTree(ctx context.Context, branch string) (*tenancy.Tenant, error) {
	if branch == "" {
		return tenancy.NewTree(nil, nil), nil
	}
	var releases []*helmv2.HelmRelease
	for _, kind := range g.Kinds() {
		if !kind.MakesTenants {
			continue
		}
		snapshot, err := g.Releases.Current(ctx, mirror.Scope{Kind: kind.CRD.Spec.Names.Kind})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.CRD.Name, err)
		}
		for _, record := range snapshot.Records {
			releases = append(releases, record.Release)
		}
	}
	namespaces, err := tenancy.ReadBranch(ctx, g.Live, branch)
	return tenancy.NewTree(namespaces, releases), err
}

// measure fills in what the tenants use that a write of one has to do with.
func (g *Guard) measure(ctx context.Context, t *tenancy.Tenant, isNew bool) (err error) {
	parent := t.Parent
	for each := range parent.All() {
		if each.Namespace == nil {
			continue
		}
		each.Used = reportedUse(each)
		for _, name := range []string{tenancy.OwnQuota, tenancy.ShareQuota} {
			if quota, err := g.Quotas.ResourceQuotas(each.Name()).Get(name); err == nil {
				each.Used.Replace(tenancy.QuotaOf(quota.Status.Used))
			}
		}
		if each == t || each == parent {
			if each.Reserved, err = g.Capacity.Reserved(ctx, each.Name()); err != nil {
				return err
			}
		}
	}
	if isNew {
		parent.Used.Add(tenancy.Applications, tenancy.Count(1)) // a tenant is an application of its parent's
	}
	return nil
}

// reportedUse is what a tenant's status says of its own namespace. It covers the resources that no quota counts.
func reportedUse(t *tenancy.Tenant) tenancy.Quota {
	used := shownUse(t)
	if t.Held != nil {
		for _, child := range t.Children {
			used.SubtractAll(shownUse(child))
		}
	}
	return used
}

func shownUse(t *tenancy.Tenant) tenancy.Quota {
	used := tenancy.Quota{}
	if t.Release != nil {
		for name, amount := range release.ReadTenantState(t.Release).Used {
			used[tenancy.Resource(name)] = amount
		}
	}
	return used
}
