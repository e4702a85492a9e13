package tenancy

import (
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
)

// OwnSuspension returns the namespace from which the tenant itself was suspended, or nothing.
func (t *Tenant) OwnSuspension() string {
	if t.Spec == nil || !t.Spec.Suspended {
		return ""
	}
	return release.SuspendedFrom(t.Release)
}

// SuspendedFrom returns the topmost namespace from which the tenant, or one above it, was suspended, or nothing.
func (t *Tenant) SuspendedFrom() string {
	from := t.OwnSuspension()
	if t.Parent != nil {
		if above := t.Parent.SuspendedFrom(); from == "" || (above != "" && Outranks(above, from)) {
			from = above
		}
	}
	if from == "" && t.mayHaveLostItsSpec() {
		return t.Namespace.Labels[cozyv1.SuspendedFromLabel]
	}
	return from
}

// mayHaveLostItsSpec is true while a tenant is deleted or restored piece by piece, which must start no pod.
func (t *Tenant) mayHaveLostItsSpec() bool {
	if t.Namespace == nil || t.Parent == nil {
		return false
	}
	return t.Leaving || (t.Spec == nil && helmrecord.Maker(t.Namespace).Namespace == t.Parent.Name())
}

// Outranks reports whether one namespace lies above another. Both must be on the path from some tenant to the root.
func Outranks(a, b string) bool {
	// Below the root, a child's name extends its parent's.
	return a != b && (a == cozyv1.RootTenant || (b != cozyv1.RootTenant && len(a) < len(b)))
}
