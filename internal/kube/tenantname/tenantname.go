// Package tenantname finds the namespace that someone means by a tenant's name, with their own rights.
package tenantname

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// Prefix starts the name of each namespace that a Tenant makes.
const Prefix = "tenant-"

// Resolve returns the first of these that the user can see: the namespace of that name; that of a sub-tenant of the
// current namespace; that of a tenant below the root, or of a path from there such as acme/dev; that of the only tenant
// of that name anywhere. Failing all, it returns the name, which may be that of something deleted.
func Resolve(ctx context.Context, namespaces corev1client.NamespaceInterface, name, current string) (string, error) {
	name = strings.ReplaceAll(strings.ToLower(name), "/", "-")
	if name == "" || strings.HasPrefix(name, Prefix) {
		return name, nil
	}
	candidates := []string{name, Prefix + name}
	if strings.HasPrefix(current, Prefix) && current != cozyv1.RootTenant {
		candidates = slices.Insert(candidates, 1, current+"-"+name)
	}
	for _, candidate := range candidates {
		if len(validation.IsDNS1123Label(candidate)) > 0 {
			continue
		}
		switch _, err := namespaces.Get(ctx, candidate, metav1.GetOptions{}); {
		case err == nil:
			return candidate, nil
		case !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err):
			return name, nil // it is no time to guess, and the command will meet the same failure
		}
	}
	matches := slices.DeleteFunc(List(ctx, namespaces), func(namespace string) bool { return !strings.HasSuffix(namespace, "-"+name) })
	switch len(matches) {
	case 0:
		return name, nil
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("%d tenants are called %s, such as %s and %s; give the namespace", len(matches), name, matches[0], matches[1])
}

// List returns the namespaces of all tenants, or none for a user who may not list them.
func List(ctx context.Context, namespaces corev1client.NamespaceInterface) (names []string) {
	list, err := namespaces.List(ctx, metav1.ListOptions{LabelSelector: cozyv1.TenantLabel(cozyv1.RootTenant)})
	if err != nil {
		return nil
	}
	for _, namespace := range list.Items {
		names = append(names, namespace.Name)
	}
	return names
}
