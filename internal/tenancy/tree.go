package tenancy

import (
	"cmp"
	"iter"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
)

// Tenant is a node of the tree: a namespace, the release that makes it, or both. Neither may be changed.
type Tenant struct {
	// Namespace is nil until the chart has made it.
	Namespace *corev1.Namespace
	// Release is nil if the tenant has been deleted, or if its namespace was made by hand.
	Release *helmv2.HelmRelease
	// Spec is nil if there is no release, or if its values cannot be read.
	Spec *Spec

	// Parent is nil for the root. Children are in the order of their age, the oldest first.
	Parent   *Tenant
	Children []*Tenant

	// Leaving is set if its namespace, or one above it, has been deleted. Kubernetes then removes its ResourceQuotas
	// while its pods still run.
	Leaving bool
	// Held is what it has been given, for itself and all below it. It is nil if it has never had a share.
	Held Quota
	// Used is what its own namespace holds, and Reserved what its applications will hold when all their pods are there.
	// They are for the caller to fill in. Reserved matters only while a child wants more.
	Used, Reserved Quota
}

// Branch returns the topmost namespace below the root that a tenant's namespace is in or below.
// No rule reaches from one branch to another.
func Branch(namespace metav1.Object) string {
	for _, above := range cozyv1.Ancestors(namespace.GetName(), namespace.GetLabels()) {
		if above != cozyv1.RootTenant {
			return above
		}
	}
	return namespace.GetName()
}

// NewTree returns the root of a tree of some tenants' namespaces. It leaves out the releases that have made none of
// them and lie in none of them.
func NewTree(namespaces []*corev1.Namespace, releases []*helmv2.HelmRelease) *Tenant {
	root := &Tenant{Namespace: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cozyv1.RootTenant}}}
	byName, byMaker := map[string]*Tenant{}, map[types.NamespacedName]*Tenant{}
	for _, namespace := range namespaces {
		t := &Tenant{Namespace: namespace, Leaving: namespace.DeletionTimestamp != nil, Held: readShare(namespace), Used: Quota{}}
		byName[namespace.Name], byMaker[helmrecord.Maker(namespace)] = t, t
	}
	for name, t := range byName {
		parent := root
		for _, above := range cozyv1.Ancestors(name, t.Namespace.Labels) {
			switch found := byName[above]; {
			case found != nil:
				parent, t.Leaving = found, t.Leaving || found.Namespace.DeletionTimestamp != nil
			case above != cozyv1.RootTenant:
				t.Leaving = true // the garbage collector has yet to follow
			}
		}
		parent.adopt(t)
	}
	for _, hr := range releases {
		if t := byMaker[release.HelmName(hr)]; t != nil {
			t.setRelease(hr)
		} else if parent := byName[hr.Namespace]; parent != nil {
			parent.AddChild(hr)
		}
	}
	for t := range root.All() {
		slices.SortFunc(t.Children, func(a, b *Tenant) int {
			return cmp.Or(a.object().GetCreationTimestamp().Compare(b.object().GetCreationTimestamp().Time), cmp.Compare(a.Name(), b.Name()))
		})
	}
	return root
}

// AddChild adds a tenant that has no namespace yet.
func (t *Tenant) AddChild(hr *helmv2.HelmRelease) *Tenant {
	child := &Tenant{Used: Quota{}}
	child.setRelease(hr)
	t.adopt(child)
	return child
}

func (t *Tenant) adopt(child *Tenant) { child.Parent, t.Children = t, append(t.Children, child) }

func (t *Tenant) setRelease(hr *helmv2.HelmRelease) {
	t.Release, t.Spec = hr, nil
	if spec, err := ReadSpec(hr); err == nil {
		t.Spec = &spec
	}
}

func (t *Tenant) object() metav1.Object {
	if t.Release != nil {
		return t.Release
	}
	return t.Namespace
}

// Name is that of its namespace or, until there is one, that of its application.
func (t *Tenant) Name() string {
	if t.Namespace != nil {
		return t.Namespace.Name
	}
	id, _ := release.Identify(t.Release)
	return id.Name
}

// All yields the tenant and all below it, each before its children.
func (t *Tenant) All() iter.Seq[*Tenant] {
	return func(yield func(*Tenant) bool) { t.walk(yield) }
}

func (t *Tenant) walk(yield func(*Tenant) bool) bool {
	return yield(t) && !slices.ContainsFunc(t.Children, func(child *Tenant) bool { return !child.walk(yield) })
}

// Above yields the tenant's parent, and so on up to the root.
func (t *Tenant) Above() iter.Seq[*Tenant] {
	return func(yield func(*Tenant) bool) {
		for above := t.Parent; above != nil && yield(above); above = above.Parent {
		}
	}
}

// Find returns the first tenant in or below t that matches, or nil.
func (t *Tenant) Find(matches func(*Tenant) bool) *Tenant {
	for each := range t.All() {
		if matches(each) {
			return each
		}
	}
	return nil
}

// CountBelow counts the tenants below t that match.
func (t *Tenant) CountBelow(matches func(*Tenant) bool) (n int) {
	for each := range t.All() {
		if each != t && matches(each) {
			n++
		}
	}
	return n
}

// Exists reports whether it is a tenant that has not been deleted.
func (t *Tenant) Exists() bool { return t.Release != nil && t.Release.DeletionTimestamp == nil }

// IsReseller reports whether it has subTenants. Where its spec is unknown, it stays what it was.
func (t *Tenant) IsReseller() bool {
	if t.Spec != nil {
		return t.Spec.SubTenants != nil
	}
	return t.Namespace != nil && t.Namespace.Labels[cozyv1.ResellerLabel] == "true"
}

// SharesQuota reports whether it is at or below a reseller, so that its children's quotas come out of its own.
func (t *Tenant) SharesQuota() bool {
	return t.IsReseller() || (t.Parent != nil && t.Parent.SharesQuota())
}
