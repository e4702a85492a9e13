package suspension

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/controller/grant"
)

// noPodsQuota is the ResourceQuota that refuses pods in a suspended namespace.
const noPodsQuota = "tenant-suspended"

// stopPods refuses new pods, deletes those that have not finished, and reports whether none is left.
func (r *reconciler) stopPods(ctx context.Context, namespace string) (stopped bool, _ error) {
	if refused, err := r.refusePods(ctx, namespace); !refused {
		return false, err
	}
	var pods corev1.PodList
	if err := r.live.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
		return false, err
	}
	var errs error
	stopped = true
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		stopped = false
		if pod.DeletionTimestamp == nil {
			errs = errors.Join(errs, client.IgnoreNotFound(r.client.Delete(ctx, &pod, client.Preconditions{UID: &pod.UID})))
		}
	}
	return stopped, errs
}

// refusePods reports whether the quota is in force yet. Until then, a deleted pod would only be replaced.
func (r *reconciler) refusePods(ctx context.Context, namespace string) (bool, error) {
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: noPodsQuota}}
	if err := r.client.Get(ctx, client.ObjectKeyFromObject(quota), quota); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	if quota.UID == "" {
		quota.Spec.Hard = corev1.ResourceList{corev1.ResourcePods: resource.Quantity{}}
		return false, grant.Settled(r.client.Create(ctx, quota))
	}
	return len(quota.Status.Hard) > 0, nil
}

func (r *reconciler) allowPods(ctx context.Context, namespace string) error {
	quota := &corev1.ResourceQuota{}
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: noPodsQuota}, quota); err != nil {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(r.client.Delete(ctx, quota))
}
