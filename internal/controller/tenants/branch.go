package tenants

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// branchLabel on a ShareQuota names its branch, so that one request reads them all.
const branchLabel = "chandler.io/branch"

// branch is one pass over a tenant below the root and all below it. What it has read may not be changed.
type branch struct {
	*reconciler
	name string
	// members are the tenants that have a namespace, each before its children.
	members []*tenancy.Tenant
	// quotas holds the ShareQuotas that there are, by namespace, and shares what they should be.
	quotas map[string]*corev1.ResourceQuota
	shares map[*tenancy.Tenant]tenancy.Share
}

// read takes the quotas and namespaces from kube-apiserver if live is set, and all else from the caches.
func (r *reconciler) read(ctx context.Context, name string, live bool) (*branch, error) {
	quotaReader, namespaceReader := client.Reader(r.client), r.namespaces
	if live {
		quotaReader, namespaceReader = r.live, r.live
	}
	// The quotas come first: if one has gone with its namespace, the namespace must be seen as deleted.
	var quotas corev1.ResourceQuotaList
	if err := quotaReader.List(ctx, &quotas, client.MatchingLabels{branchLabel: name}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	namespaces, err := tenancy.ReadBranch(ctx, namespaceReader, name)
	if err != nil {
		return nil, err
	}
	b := &branch{reconciler: r, name: name, quotas: map[string]*corev1.ResourceQuota{}}
	for i, quota := range quotas.Items {
		if quota.Name == tenancy.ShareQuota {
			b.quotas[quota.Namespace] = &quotas.Items[i]
		}
	}
	root := tenancy.NewTree(namespaces, r.makersOf(ctx, namespaces))
	for t := range root.All() {
		if t != root {
			b.members = append(b.members, t)
			b.measure(ctx, t)
		}
	}
	b.shares = tenancy.Allot(root)
	return b, nil
}

// makersOf returns the tenants' releases that have made some namespaces.
func (r *reconciler) makersOf(ctx context.Context, namespaces []*corev1.Namespace) (releases []*helmv2.HelmRelease) {
	isTenant := r.kinds.TenantTest(ctx)
	for _, namespace := range namespaces {
		hr, maker := &helmv2.HelmRelease{}, helmrecord.Maker(namespace)
		if r.client.Get(ctx, maker, hr, client.UnsafeDisableDeepCopy) == nil && isTenant(hr) && release.HelmName(hr) == maker {
			releases = append(releases, hr)
		}
	}
	return releases
}

// measure fills in what a tenant holds. Kubernetes' own count is exact, but there is one only for what a quota limits.
// The rest is added up from its Workloads.
func (b *branch) measure(ctx context.Context, t *tenancy.Tenant) {
	var workloads cozyv1.WorkloadList
	var releases helmv2.HelmReleaseList
	var limits corev1.ResourceQuota
	// The cache fails only when the process is stopping, or for a quota that is not there.
	_ = b.client.List(ctx, &workloads, client.InNamespace(t.Name()), client.UnsafeDisableDeepCopy)
	_ = b.client.List(ctx, &releases, client.InNamespace(t.Name()), client.UnsafeDisableDeepCopy)
	_ = b.client.Get(ctx, client.ObjectKey{Namespace: t.Name(), Name: tenancy.OwnQuota}, &limits, client.UnsafeDisableDeepCopy)

	t.Used = tenancy.HeldBy(workloads.Items)
	t.Used[tenancy.Applications] = tenancy.Count(len(releases.Items))
	t.Used.Replace(tenancy.QuotaOf(limits.Status.Used))
	if share := b.quotas[t.Name()]; share != nil {
		t.Used.Replace(tenancy.QuotaOf(share.Status.Used))
	}
	// A pod that is being replaced must not lose its room to a child that waits.
	if t.SharesQuota() && slices.ContainsFunc(t.Children, (*tenancy.Tenant).WantsMore) {
		t.Reserved = b.reservedBy(ctx, releases.Items)
	}
}

func (b *branch) reservedBy(ctx context.Context, releases []helmv2.HelmRelease) tenancy.Quota {
	reserved := tenancy.Quota{}
	for i := range releases {
		hr := &releases[i]
		if kind := b.kinds.Of(ctx, hr); kind != nil && kind.Reserves != nil && hr.DeletionTimestamp == nil {
			reservations, _ := release.Reservations(hr, kind) // the quota's own count has what it holds
			reserved.AddReservations(reservations)
		}
	}
	return reserved
}
