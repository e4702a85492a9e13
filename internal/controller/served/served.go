// Package served finds the definition of a release in the controller's cache.
package served

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// Definition returns the definition that serves a release's kind, for reading only, or nil.
func Definition(ctx context.Context, c client.Reader, hr client.Object) *cozyv1.ApplicationDefinition {
	var defs cozyv1.ApplicationDefinitionList
	// The cache fails only when the process is stopping.
	_ = c.List(ctx, &defs, client.UnsafeDisableDeepCopy)
	for i := range defs.Items {
		if def := &defs.Items[i]; def.Status.Accepted != nil && def.Spec.Application.Kind == hr.GetLabels()[appsv1.KindLabel] {
			return def
		}
	}
	return nil
}
