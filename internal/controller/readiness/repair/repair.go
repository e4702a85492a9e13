// Package repair does for an application what its tenant has no right to do, and only where no data can be lost:
// it has deleted objects made again, and removes broken ones that keep a change from taking effect.
package repair

import (
	"context"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Delete deletes an object unless it has changed since it was read, and reports whether it did.
func Delete(ctx context.Context, c client.Client, object client.Object) (bool, error) {
	err := c.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())},
		client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Retry asks Flux to try a release again now.
func Retry(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, now time.Time) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, now.Format(time.RFC3339Nano))
	return patchRelease(ctx, c, hr, patch)
}

// patchRelease leaves hr as it is, since it is a cache's.
func patchRelease(ctx context.Context, c client.Client, hr *helmv2.HelmRelease, mergePatch []byte) error {
	target := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: hr.Namespace, Name: hr.Name}}
	return client.IgnoreNotFound(c.Patch(ctx, target, client.RawPatch(types.MergePatchType, mergePatch)))
}
