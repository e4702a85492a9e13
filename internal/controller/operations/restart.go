package operations

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/controller/readiness/repair"
	"github.com/chandler-io/chandler/internal/kube/podowner"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/values"
)

const (
	// stampAnnotation is the one that "kubectl rollout restart" puts in a pod template.
	stampAnnotation = "kubectl.kubernetes.io/restartedAt"
	// restartLimit is how long a restart may take. Past it, pods that still serve are left alone.
	restartLimit = time.Hour
)

var stampPath = values.Path{"spec", "template", "metadata", "annotations", stampAnnotation}

// restart gives the release's controllers their turns. Each waits until those before it are whole again, so that
// pods which do not come back do not take the rest along.
func (p *pass) restart(ctx context.Context) error {
	request := p.operations.Restart
	owners, err := ownership.WholeObjects(ctx, p.live, p.hr, podowner.Rolling...)
	if err != nil {
		return err
	}
	awaited := func(owner *unstructured.Unstructured) bool {
		return !slices.Contains(request.Unawaited, podowner.Name(owner))
	}
	// What was broken goes first, and all at once.
	for _, owner := range owners {
		if !awaited(owner) {
			if _, err := p.restartOwner(ctx, owner); err != nil {
				return err
			}
		}
	}
	for _, owner := range owners {
		if !awaited(owner) {
			continue
		}
		done, err := p.restartOwner(ctx, owner)
		if done {
			continue
		}
		if p.age() > restartLimit {
			p.events.Record(p.application(), events.RestartAbandoned, "%s is not whole again after %s, so the pods after it were not restarted.", podowner.Name(owner), restartLimit)
			p.operations.Restart = nil
		}
		return err
	}
	p.operations.Restart = nil
	return nil
}

// restartOwner takes the next step with one controller, and reports whether all its pods are new and ready.
func (p *pass) restartOwner(ctx context.Context, owner *unstructured.Unstructured) (done bool, _ error) {
	stamp := p.operations.Restart.Stamp
	if current, _ := values.Get(owner.Object, stampPath); current != stamp {
		before := owner.DeepCopy()
		values.Set(owner.Object, stampPath, stamp)
		return false, p.live.Patch(ctx, owner, client.MergeFrom(before))
	}
	counts := podowner.Count(owner)
	if counts.Whole() && counts.Updated == counts.Wanted {
		return true, nil
	}
	if counts.Observed && podowner.ReplacesOnDelete(owner) {
		return false, p.deleteOldPod(ctx, owner, counts.Wanted)
	}
	return false, nil
}

// deleteOldPod does for a controller what a rolling update would: one pod at a time, those that are not ready first.
func (p *pass) deleteOldPod(ctx context.Context, owner *unstructured.Unstructured, wanted int64) error {
	pods, err := ownership.Pods(ctx, p.live, p.hr, "")
	if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, owner) })
	var next *corev1.Pod
	for _, pod := range pods {
		old, ready := pod.Annotations[stampAnnotation] != p.operations.Restart.Stamp, objects.IsReady(&pod)
		switch {
		case pod.DeletionTimestamp != nil, !old && !ready:
			return nil
		case old && (next == nil || objects.IsReady(next)):
			next = &pod
		}
	}
	if next == nil || (objects.IsReady(next) && int64(len(pods)) < wanted) {
		return nil
	}
	_, err = repair.Delete(ctx, p.live, next)
	return err
}

// application is what an Event is recorded on.
func (p *pass) application() client.Object {
	id, _ := release.Identify(p.hr)
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: id.Group + "/" + p.hr.Annotations[release.VersionAnnotation], Kind: id.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.hr.Namespace, Name: id.Name, UID: release.UID(p.hr.UID)},
	}
}
