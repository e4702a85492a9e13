package operations

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube/podowner"
	"github.com/chandler-io/chandler/internal/ownership"
)

// A chart that pauses itself may stop rendering any of its objects, and Helm would then delete them.

// shielded are the kinds that hold an application's data, passwords and addresses.
var shielded = []schema.GroupVersionKind{
	corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("Service"),
}

func (p *pass) changeShielded(ctx context.Context, change holdChange) error {
	objects, errs := ownership.Objects(ctx, p.live, p.hr, shielded...)
	for _, metadata := range objects {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&metadata)
		if err == nil {
			err = p.change(ctx, &unstructured.Unstructured{Object: content}, change, []hold{keptByHelm})
		}
		errs = errors.Join(errs, err)
	}
	return errs
}

// detachClaims keeps the release's StatefulSets from taking their claims along, and reports whether that holds yet.
// A StatefulSet itself lets go only of the claims of its present pods, so the rest is done here.
func (p *pass) detachClaims(ctx context.Context) (done bool, _ error) {
	statefulSets, err := ownership.WholeObjects(ctx, p.live, p.hr, podowner.StatefulSet)
	if err != nil {
		return false, err
	}
	owners := sets.New[types.UID]()
	for _, set := range statefulSets {
		// Until it has seen the hold, it would take its claims again.
		if err := p.change(ctx, set, applyHolds, []hold{claimsOutliveIt}); err != nil || !podowner.Count(set).Observed {
			return false, err
		}
		owners.Insert(set.GetUID())
	}
	var claims corev1.PersistentVolumeClaimList
	if err := p.live.List(ctx, &claims, client.InNamespace(p.hr.Namespace)); err != nil {
		return false, err
	}
	for _, claim := range claims.Items {
		before := claim.DeepCopy()
		claim.OwnerReferences = slices.DeleteFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool { return owners.Has(owner.UID) })
		if len(claim.OwnerReferences) == len(before.OwnerReferences) {
			continue
		}
		if err := p.live.Patch(ctx, &claim, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); client.IgnoreNotFound(err) != nil {
			return false, err
		}
	}
	return true, nil
}

// reattachClaims gives the StatefulSets that are left their own policy again. Each takes a claim back when it starts its pod.
func (p *pass) reattachClaims(ctx context.Context) error {
	statefulSets, errs := ownership.WholeObjects(ctx, p.live, p.hr, podowner.StatefulSet)
	for _, set := range statefulSets {
		errs = errors.Join(errs, p.change(ctx, set, liftHolds, []hold{claimsOutliveIt}))
	}
	return errs
}
