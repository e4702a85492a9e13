package usage

import (
	"slices"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// Payer returns the tenant whose invoice a namespace's usage goes on: the one directly below the root that is the
// namespace or lies above it. ancestors are as cozyv1.Ancestors orders them. The root, and what is outside it, have none.
func Payer(namespace string, ancestors []string) string {
	root := slices.Index(ancestors, cozyv1.RootTenant)
	switch {
	case root < 0:
		return ""
	case root == len(ancestors)-1:
		return namespace
	}
	return ancestors[root+1]
}
