package readiness

import (
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applicationv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/controller/readiness/repair"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/release/cause"
)

// Something that deletes an object again and again is not fought: restores are rationed.
const restoreBurst, restorePeriod = 6, 5 * time.Minute

// causeOfLoss explains objects that have been deleted.
func causeOfLoss(gone []lag) cause.Cause {
	if i := slices.IndexFunc(gone, func(l lag) bool { return l.holdsData }); i >= 0 {
		return cause.New(applicationv1.ReasonObjectMissing,
			"%s has been deleted, and data may have gone with it. Ask your provider whether that can be brought back; an edit of the spec starts afresh.", gone[i].Ref)
	}
	// A namespace takes all in it along.
	first := gone[max(0, slices.IndexFunc(gone, func(l lag) bool { return l.Is(objects.Namespace) }))]
	return cause.New(applicationv1.ReasonObjectMissing,
		"%s has been deleted. It is made again as it was installed; if that does not happen, edit the spec or ask your provider.", first.Ref)
}

// noteMissing chooses what to restore. Nothing is restored beside what held data, since a workload would start
// without it, and nothing in a namespace before the namespace is back.
func (p *pass) noteMissing(lags []lag) {
	gone := lagsAt(lags, objects.Missing, objects.Terminating)
	if slices.ContainsFunc(gone, func(l lag) bool { return l.holdsData }) {
		return
	}
	if namespaces := slices.DeleteFunc(slices.Clone(gone), func(l lag) bool { return !l.Is(objects.Namespace) }); len(namespaces) > 0 {
		gone = namespaces
	}
	for _, l := range lagsAt(gone, objects.Missing) {
		p.missing = append(p.missing, l.Ref)
	}
}

// mend asks Flux to make the missing objects again. Call it once the judgement is on record.
func (p *pass) mend(ctx context.Context) error {
	if len(p.missing) == 0 || !repair.CanRestore(p.hr) {
		return nil
	}
	if wait := p.restores.wait(restoreBurst, restorePeriod, p.now); wait > 0 {
		p.repeatIn(wait)
		return nil
	}
	if intact, err := p.dataIsThere(ctx); !intact {
		return err // if something has gone, its watch brings the next pass
	}
	var present []objects.Ref
	for _, item := range p.inventory.items {
		if !slices.Contains(p.missing, item.Ref) {
			present = append(present, item.Ref)
		}
	}
	if err := repair.BeginRestore(ctx, p.live, p.hr, present); err != nil {
		return err
	}
	p.restores.spend(restorePeriod, p.now)
	p.record(events.Restoring, "Making %d deleted object(s) again, such as %s.", len(p.missing), p.missing[0])
	return nil
}

// dataIsThere asks kube-apiserver for each object that holds data. Its watch can be behind that of a missing object
// which was deleted with it.
func (p *pass) dataIsThere(ctx context.Context) (bool, error) {
	lags, err := p.survey(ctx, &p.inventory, true)
	lost := slices.ContainsFunc(lagsAt(lags, objects.Missing, objects.Terminating), func(l lag) bool { return l.holdsData })
	return err == nil && !lost, err
}

// unstick deletes a broken pod that keeps a StatefulSet from taking up a change, and returns the pods that still count.
func (i *investigation) unstick(ctx context.Context, set *appsv1.StatefulSet, pods []corev1.Pod) []corev1.Pod {
	stuck := repair.StuckPods(set, pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" || i.ofPod(ctx, pod).Found() })
	if len(stuck) == 0 {
		return pods
	}
	// One at a time, so that the change has proved itself on a pod before the next gets it.
	if deleted, err := repair.Delete(ctx, i.live, &stuck[0]); deleted {
		i.record(events.Replacing, "Replacing pod %s, which is broken and from before the last change.", stuck[0].Name)
	} else {
		i.note(err)
	}
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return slices.ContainsFunc(stuck, func(old corev1.Pod) bool { return old.UID == pod.UID })
	})
}

// replaceUnusedVolumes clears the way for an upgrade that has failed because it changes the size or class of
// volumes which were never provided.
func (p *pass) replaceUnusedVolumes(ctx context.Context) error {
	released, latest := apimeta.FindStatusCondition(p.hr.Status.Conditions, applicationv1.ConditionReleased), release.Latest(p.hr)
	if released == nil || released.Status != metav1.ConditionFalse || released.ObservedGeneration != p.hr.Generation ||
		latest == nil || latest.ConfigDigest != p.hr.Status.LastAttemptedConfigDigest || !repair.RefusedAsImmutable(released.Message) {
		return nil
	}
	record, err := ownership.Record(ctx, p.live, p.hr, latest.Version)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	removed, isClear, err := repair.RemoveUnusedVolumes(ctx, p.live, release.HelmName(p.hr), record.Objects)
	if len(removed) > 0 {
		p.record(events.Replacing, "Replacing what has never had a volume: %s.", strings.Join(removed, ", "))
		p.owesRetry = true
	}
	// An upgrade that met a claim which is still going would only fail again, and leave some of the others new.
	if !isClear || !p.owesRetry {
		return err
	}
	p.owesRetry = false
	return repair.Retry(ctx, p.live, p.hr, p.now)
}
