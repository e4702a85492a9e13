package tenancy

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// ReadBranch returns the namespaces of a branch, for reading only.
func ReadBranch(ctx context.Context, c client.Reader, branch string) ([]*corev1.Namespace, error) {
	var list corev1.NamespaceList
	if err := c.List(ctx, &list, client.HasLabels{cozyv1.TenantLabel(branch)}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing the namespaces below %s: %w", branch, err)
	}
	var namespaces []*corev1.Namespace
	for i := range list.Items {
		namespaces = append(namespaces, &list.Items[i])
	}
	if slices.ContainsFunc(namespaces, func(n *corev1.Namespace) bool { return n.Name == branch }) {
		return namespaces, nil
	}
	// A namespace that was made by hand can hold tenants without being one.
	top := &corev1.Namespace{}
	if err := c.Get(ctx, client.ObjectKey{Name: branch}, top); err != nil {
		return namespaces, client.IgnoreNotFound(err)
	}
	return append(namespaces, top), nil
}
