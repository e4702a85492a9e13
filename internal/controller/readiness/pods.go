package readiness

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/release/cause"
)

// startTime is how long a pod may have a node and not start before its warnings count. A first mount often fails.
const startTime = 15 * time.Second

// pods returns the pods that a selector matches, by name. They come from kube-apiserver's own cache.
func (i *investigation) pods(ctx context.Context, namespace string, selector *metav1.LabelSelector) []corev1.Pod {
	matching, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil // a monitor's selector is not validated, and such a one matches nothing
	}
	var list corev1.PodList
	i.note(i.live.List(ctx, &list, &client.ListOptions{Namespace: namespace, LabelSelector: matching, Raw: &metav1.ListOptions{ResourceVersion: "0"}}))
	slices.SortFunc(list.Items, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return list.Items
}

func templateOf(pod corev1.Pod) string {
	return pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] + pod.Labels[appsv1.ControllerRevisionHashLabelKey]
}

// ofPods returns the deepest cause among pods. During a change only those of the newest template count, since the
// change may be what mends the others.
func (i *investigation) ofPods(ctx context.Context, pods []corev1.Pod) cause.Cause {
	if len(pods) == 0 {
		return cause.Cause{}
	}
	newest := slices.MaxFunc(pods, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var causes []cause.Cause
	for _, pod := range pods {
		// A pod that was evicted, or whose node shut down, stays as a record and has been replaced.
		replaced := pod.Status.Phase == corev1.PodFailed && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
		if !objects.IsReady(&pod) && !replaced && len(causes) < maxSuspects && (i.settled || templateOf(pod) == templateOf(newest)) {
			causes = append(causes, i.ofPod(ctx, &pod))
		}
	}
	return cause.Deepest(causes...)
}

// once remembers the cause in an object, which a controller and a monitor may both lead to.
func (i *investigation) once(object client.Object, find func() cause.Cause) cause.Cause {
	found, seen := i.seen[object.GetUID()]
	if !seen {
		found = find()
		i.seen[object.GetUID()] = found
	}
	return found
}

func (i *investigation) ofPod(ctx context.Context, pod *corev1.Pod) cause.Cause {
	return i.once(pod, func() cause.Cause {
		found := cause.OfPod(pod, i.now)
		switch {
		case pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodPending:
		case pod.Spec.NodeName == "":
			return cause.Deepest(i.ofVolumes(ctx, pod), found)
		case !found.Found() && !hasSandbox(pod) && i.now.Sub(pod.CreationTimestamp.Time) > startTime:
			return cause.OfPodEvent(pod, i.lastWarning(ctx, pod))
		}
		return found
	})
}

// hasSandbox reports whether a pod's volumes are mounted and its network is up.
func hasSandbox(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReadyToStartContainers && c.Status == corev1.ConditionTrue
	})
}

func (i *investigation) ofVolumes(ctx context.Context, pod *corev1.Pod) cause.Cause {
	var causes []cause.Cause
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil || len(causes) == maxSuspects {
			continue
		}
		claim, name := &corev1.PersistentVolumeClaim{}, volume.PersistentVolumeClaim.ClaimName
		switch err := i.live.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name}, claim); {
		case err == nil:
			causes = append(causes, i.ofClaim(ctx, claim))
		case client.IgnoreNotFound(err) == nil:
			causes = append(causes, cause.OfMissingClaim(pod, name))
		default:
			i.note(err)
		}
	}
	return cause.Deepest(causes...)
}

func (i *investigation) ofClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) cause.Cause {
	return i.once(claim, func() cause.Cause {
		var warning corev1.Event
		if claim.Status.Phase == corev1.ClaimPending {
			warning = i.lastWarning(ctx, claim)
		}
		return cause.OfClaim(claim, warning.Message, i.now)
	})
}

// ofRefusal returns why a controller that is short of pods cannot create them. Only its Events tell.
func (i *investigation) ofRefusal(ctx context.Context, ref objects.Ref, controller client.Object, short bool) cause.Cause {
	if !short {
		return cause.Cause{}
	}
	warning := i.lastWarning(ctx, controller)
	if warning.Reason != "FailedCreate" {
		return cause.Cause{}
	}
	return cause.OfRefusedPod(ref.String(), warning.Message)
}

// lastWarning returns the latest warning about an object. It is empty if there is none, or if the object is a
// controller that has created a pod since.
func (i *investigation) lastWarning(ctx context.Context, object client.Object) corev1.Event {
	var list corev1.EventList
	i.note(i.live.List(ctx, &list, client.InNamespace(object.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(object.GetUID())}))
	var warning corev1.Event
	var mended time.Time
	for _, event := range list.Items {
		switch at := timeOf(event); {
		case event.Type == corev1.EventTypeWarning && !at.Before(timeOf(warning)):
			warning = event
		case event.Reason == "SuccessfulCreate" && at.After(mended):
			mended = at
		}
	}
	if mended.After(timeOf(warning)) {
		return corev1.Event{}
	}
	return warning
}

// timeOf returns when an Event last happened, in whichever of the two APIs it was written.
func timeOf(event corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.EventTime.Time
}
