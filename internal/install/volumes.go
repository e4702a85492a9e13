package install

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// claimPrefix, followed by the name of a usage store's pod, is the name of that pod's claim.
	claimPrefix = "data-"
	// deleteTimeout is for objects that only a finalizer of Kubernetes' own holds.
	deleteTimeout = 2 * time.Minute
)

// disposable reports whether the StatefulSet made a claim and it has no volume. One made by hand may be
// waiting for a snapshot or for a volume with data.
func disposable(claim *corev1.PersistentVolumeClaim) bool {
	spec := claim.Spec
	return spec.VolumeName == "" && spec.DataSourceRef == nil && spec.Selector == nil && claim.Labels[componentLabel] == "usage-store"
}

// mendVolumes carries out a plan. Helm must run next, to make the StatefulSet again; stores that have a
// volume run on meanwhile. After a failure at any step, the next plan holds what is left to do.
func (c *Cluster) mendVolumes(ctx context.Context, plan *volumePlan) error {
	for _, claim := range plan.resize {
		c.say("resizing claim %s to %s", claim.Name, &plan.want.size)
		if err := c.resize(ctx, claim, plan.want.size); err != nil {
			return err
		}
	}
	if plan.outdated != nil {
		c.say("replacing StatefulSet %s to change its claim template", storesName)
		if err := c.Client.Delete(ctx, plan.outdated, client.PropagationPolicy(metav1.DeletePropagationOrphan)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting StatefulSet %s: %w", storesName, err)
		}
		if err := c.awaitGone(ctx, plan.outdated); err != nil {
			return err
		}
	}
	for _, claim := range plan.replace {
		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return c.discard(ctx, claim) }); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("replacing claim %s: %w", claim.Name, err)
		}
	}
	return nil
}

func (c *Cluster) resize(ctx context.Context, claim *corev1.PersistentVolumeClaim, size resource.Quantity, options ...client.PatchOption) error {
	patch := client.MergeFrom(claim.DeepCopy())
	claim.Spec.Resources.Requests[corev1.ResourceStorage] = size
	if err := c.Client.Patch(ctx, claim, patch, options...); err != nil {
		return fmt.Errorf("claim %s cannot be resized to %s: %w", claim.Name, &size, err)
	}
	return nil
}

// discard deletes a claim and the pod that waits for it, unless it has got a volume since it was planned.
func (c *Cluster) discard(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(claim), claim); err != nil || !disposable(claim) {
		return err
	}
	c.say("replacing claim %s, which never got a volume", claim.Name)
	// The pod goes first, so that nothing can write to a volume that arrives now.
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: claim.Namespace, Name: strings.TrimPrefix(claim.Name, claimPrefix)}}
	if err := c.delete(ctx, pod); err != nil {
		return err
	}
	if err := c.Client.Delete(ctx, claim, client.Preconditions{ResourceVersion: &claim.ResourceVersion}); err != nil {
		return err
	}
	return c.awaitGone(ctx, claim)
}

func (c *Cluster) awaitGone(ctx context.Context, object client.Object) error {
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, deleteTimeout, true, func(ctx context.Context) (bool, error) {
		err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("waiting for %s to go: %w", object.GetName(), err)
	}
	return nil
}
