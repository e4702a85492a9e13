package v1alpha1

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// RootTenant is the namespace at the top of the tenant tree. An administrator makes it.
	RootTenant = "tenant-root"
	// TenantLabelPrefix, followed by a namespace's name, is a label with an empty value. A tenant's
	// namespace carries one for itself and one for each ancestor, so the label of a namespace selects
	// it together with its descendants.
	TenantLabelPrefix = "tenant.cozystack.io/"
)

// Labels that the controller keeps on tenants' namespaces. Admission policies go by them.
const (
	// ResellerLabel is "true" on a reseller's namespace.
	ResellerLabel = "chandler.io/reseller"
	// HasShareLabel is "true" on a namespace below a reseller once it has been given its share of the quota.
	HasShareLabel = "chandler.io/has-share"
	// SuspendedFromLabel is on each namespace in and below a suspended tenant. It names the namespace above whose
	// admins imposed the suspension. Only those with rights there may still write.
	SuspendedFromLabel = "chandler.io/suspended-from"
	// StoppedLabel is "true" on a suspended namespace once its last pod has gone.
	StoppedLabel = "chandler.io/stopped"
)

// TenantLabel returns the key of the label that marks a tenant's namespace and its descendants.
func TenantLabel(namespace string) string { return TenantLabelPrefix + namespace }

// IsTenant tells whether a namespace with these labels belongs to a tenant.
func IsTenant(namespace string, labels map[string]string) bool {
	_, marked := labels[TenantLabel(namespace)]
	return marked || namespace == RootTenant
}

// Ancestors returns the namespaces above the one with these labels, the root first.
func Ancestors(namespace string, labels map[string]string) []string {
	var ancestors []string
	for key := range labels {
		if name, ok := strings.CutPrefix(key, TenantLabelPrefix); ok && name != namespace {
			ancestors = append(ancestors, name)
		}
	}
	// Below the root, a child's name extends its parent's.
	depth := func(name string) int {
		if name == RootTenant {
			return 0
		}
		return len(name)
	}
	slices.SortFunc(ancestors, func(a, b string) int {
		return cmp.Or(cmp.Compare(depth(a), depth(b)), cmp.Compare(a, b))
	})
	return ancestors
}
