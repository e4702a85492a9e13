package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Serves reports whether the cluster has a resource of a named group now, in any version. It reads only that group's
// discovery, so another API that is down does not matter.
func (c *Clients) Serves(ctx context.Context, resource schema.GroupResource) (bool, error) {
	var group metav1.APIGroup
	if err := c.discover(ctx, resource.Group, &group); err != nil {
		return false, err
	}
	var errs []error
	for _, version := range group.Versions {
		var list metav1.APIResourceList
		errs = append(errs, c.discover(ctx, version.GroupVersion, &list))
		if slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == resource.Resource }) {
			return true, nil
		}
	}
	return false, errors.Join(errs...)
}

// discover reads the discovery of a group or of one of its versions. It leaves into empty if there is none.
func (c *Clients) discover(ctx context.Context, path string, into runtime.Object) error {
	err := c.Discovery.RESTClient().Get().AbsPath("/apis", path).Do(ctx).Into(into)
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("discovery of %s: %w", path, err)
	}
	return nil
}
