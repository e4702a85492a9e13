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
	defs := definitions(ctx, c)
	for i := range defs {
		if def := &defs[i]; def.Status.Accepted != nil && def.Spec.Application.Kind == hr.GetLabels()[appsv1.KindLabel] {
			return def
		}
	}
	return nil
}

func definitions(ctx context.Context, c client.Reader) []cozyv1.ApplicationDefinition {
	var defs cozyv1.ApplicationDefinitionList
	_ = c.List(ctx, &defs, client.UnsafeDisableDeepCopy) // the cache fails only when the process is stopping
	return defs.Items
}
