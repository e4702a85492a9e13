package operations

import (
	"cmp"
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

func (p *pass) restart(ctx context.Context) error {
	request := p.operations.Restart
	if request.Began.IsZero() {
		request.Began = metav1.Now()
	}
	waitsFor, err := p.takeTurns(ctx)
	switch {
	case waitsFor == "" && err == nil:
		p.operations.Restart = nil
	case time.Since(request.Began.Time) > restartLimit:
		p.events.Record(p.application(), events.RestartAbandoned, "The restart has not ended in %s, and is given up at %s.", restartLimit, cmp.Or(waitsFor, "its start"))
		p.operations.Restart = nil
	}
	return err
}

// takeTurns returns the controller whose turn it is, or nothing once all have had theirs. Each waits until those before
// it are whole again, so that pods which do not come back do not take the rest along. What was broken goes first.
func (p *pass) takeTurns(ctx context.Context) (waitsFor string, _ error) {
	owners, err := ownership.WholeObjects(ctx, p.live, p.hr, podowner.Rolling...)
	if err != nil {
		return "", err
	}
	for _, awaited := range []bool{false, true} {
		for _, owner := range owners {
			if slices.Contains(p.operations.Restart.Unawaited, podowner.Name(owner)) == awaited {
				continue
			}
			if done, err := p.restartOwner(ctx, owner, awaited); !done {
				return podowner.Name(owner), err
			}
		}
	}
	return "", nil
}

// restartOwner takes the next step with one controller, and reports whether its turn is over.
func (p *pass) restartOwner(ctx context.Context, owner *unstructured.Unstructured, awaited bool) (done bool, _ error) {
	stamp := p.operations.Restart.Stamp
	if current, _ := values.Get(owner.Object, stampPath); current != stamp {
		before := owner.DeepCopy()
		values.Set(owner.Object, stampPath, stamp)
		return false, p.live.Patch(ctx, owner, client.MergeFrom(before))
	}
	counts := podowner.Count(owner)
	switch {
	case !counts.Observed:
		return false, nil
	case podowner.Frozen(owner), counts.Whole() && counts.Updated == counts.Wanted:
		return true, nil
	}
	deleted, err := p.deleteOldPod(ctx, owner, counts.Wanted)
	return !awaited && !deleted && err == nil, err
}

// deleteOldPod deletes a pod that its controller would not replace: one that is not ready, for which a StatefulSet
// waits, or under OnDelete the next, once all are ready.
func (p *pass) deleteOldPod(ctx context.Context, owner *unstructured.Unstructured, wanted int64) (deleted bool, _ error) {
	onDelete := podowner.ReplacesOnDelete(owner)
	if !onDelete && owner.GroupVersionKind() != podowner.StatefulSet {
		return false, nil
	}
	pods, err := ownership.Pods(ctx, p.live, p.hr, "")
	if err != nil {
		return false, err
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, owner) || pod.DeletionTimestamp != nil })
	request := p.operations.Restart
	isOld := func(pod corev1.Pod) bool { return pod.Annotations[stampAnnotation] != request.Stamp }
	isUnready := func(pod corev1.Pod) bool { return !objects.IsReady(&pod) }
	// A StatefulSet may bring a pod back as it was, and that one is not hung but starting.
	next := slices.IndexFunc(pods, func(pod corev1.Pod) bool {
		return isOld(pod) && isUnready(pod) && !pod.CreationTimestamp.After(request.Began.Time)
	})
	if next < 0 && onDelete && int64(len(pods)) >= wanted && !slices.ContainsFunc(pods, isUnready) {
		next = slices.IndexFunc(pods, isOld)
	}
	if next < 0 {
		return false, nil
	}
	_, err = repair.Delete(ctx, p.live, &pods[next])
	return true, err
}

// application is what an Event is recorded on.
func (p *pass) application() client.Object {
	id, _ := release.Identify(p.hr)
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: id.Group + "/" + p.hr.Annotations[release.VersionAnnotation], Kind: id.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.hr.Namespace, Name: id.Name, UID: release.UID(p.hr.UID)},
	}
}
