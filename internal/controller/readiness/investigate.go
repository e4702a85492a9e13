package readiness

import (
	"context"
	"errors"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applicationv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/release/cause"
)

// maxSuspects bounds the objects, the hooks and the monitors that one investigation reads, each.
const maxSuspects = 10

// investigateHelm looks for what a running Helm action waits for, or for what the last one gave up on.
func (p *pass) investigateHelm(ctx context.Context, flux release.Verdict) (cause.Cause, error) {
	waits := []string{applicationv1.ReasonProgressing, applicationv1.ReasonHookFailed, helmv2.InstallFailedReason, helmv2.UpgradeFailedReason}
	if !slices.Contains(waits, flux.Reason) {
		return cause.Cause{}, nil
	}
	// Helm records a revision before it applies it, and Flux reports it only afterwards.
	revision := 1
	if latest := release.Latest(p.hr); latest != nil {
		revision += latest.Version
	}
	of, err := p.readInventory(ctx, revision)
	if apierrors.IsNotFound(err) && flux.Status == metav1.ConditionFalse {
		of, err = p.inventory, nil
	}
	if err != nil {
		return cause.Cause{}, client.IgnoreNotFound(err)
	}
	if !release.FluxWaited(p.hr) {
		return p.investigate(ctx, nil, of.hooks, nil, false)
	}
	lags, err := p.survey(ctx, &of, false)
	if err != nil {
		return cause.Cause{}, err
	}
	return p.investigate(ctx, lags, of.hooks, shortOfPods(p.monitors), false)
}

// investigation gathers causes. After an error it goes on, and the error voids the result.
type investigation struct {
	*pass
	// settled is set if the release has been ready as it is, so that no pod is merely left over from before.
	settled bool
	err     error
	// seen holds the pods and claims that have been looked at.
	seen map[types.UID]cause.Cause
}

// investigate reads what lies behind objects that lag, hooks and monitors, and returns the deepest cause.
func (p *pass) investigate(ctx context.Context, lags []lag, hooks []objects.Ref, monitors []cozyv1.WorkloadMonitor, settled bool) (cause.Cause, error) {
	i := &investigation{pass: p, settled: settled, seen: map[types.UID]cause.Cause{}}
	var causes []cause.Cause
	lags = lagsAt(lags, objects.Down, objects.Behind, objects.Failed)
	for _, l := range lags[:min(len(lags), maxSuspects)] {
		object, _, err := p.objects.Live(ctx, l.Ref, release.HelmName(p.hr))
		i.note(err)
		causes = append(causes, i.ofObject(ctx, l.Ref, object))
	}
	for _, hook := range hooks[:min(len(hooks), maxSuspects)] {
		causes = append(causes, i.ofHook(ctx, hook))
	}
	// These lead to the pods that an operator makes.
	for _, monitor := range monitors[:min(len(monitors), maxSuspects)] {
		causes = append(causes, i.ofPods(ctx, i.pods(ctx, monitor.Namespace, &metav1.LabelSelector{MatchLabels: monitor.Spec.Selector})))
	}
	return cause.Deepest(causes...), i.err
}

func (i *investigation) note(err error) { i.err = errors.Join(i.err, err) }

func (i *investigation) ofHook(ctx context.Context, hook objects.Ref) cause.Cause {
	object, err := i.objects.Get(ctx, hook)
	i.note(err)
	if object == nil || object.GetAnnotations()["helm.sh/hook"] == "" {
		return cause.Cause{}
	}
	found := i.ofObject(ctx, hook, object)
	if found.Reason == applicationv1.ReasonCrashing {
		found.Reason = applicationv1.ReasonHookFailed
	}
	if found.Found() {
		found.Message = "A step of its chart, " + hook.String() + ", does not succeed. " + found.Message
	}
	return found
}

func (i *investigation) ofObject(ctx context.Context, ref objects.Ref, object client.Object) cause.Cause {
	switch o := object.(type) {
	case *corev1.PersistentVolumeClaim:
		return i.ofClaim(ctx, o)
	case *corev1.Pod:
		return i.ofPod(ctx, o)
	case *appsv1.Deployment:
		// Its ReplicaSets get the Events, and it copies their complaint.
		for _, c := range o.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				return cause.OfRefusedPod(ref.String(), c.Message)
			}
		}
		return i.ofPods(ctx, i.pods(ctx, o.Namespace, o.Spec.Selector))
	case *appsv1.StatefulSet:
		pods := i.pods(ctx, o.Namespace, o.Spec.Selector)
		if !i.settled {
			pods = i.unstick(ctx, o, pods)
		}
		return cause.Deepest(i.ofPods(ctx, pods), i.ofRefusal(ctx, ref, o, o.Status.Replicas < ptr.Deref(o.Spec.Replicas, 1)))
	case *appsv1.ReplicaSet:
		return cause.Deepest(i.ofPods(ctx, i.pods(ctx, o.Namespace, o.Spec.Selector)), i.ofRefusal(ctx, ref, o, o.Status.Replicas < ptr.Deref(o.Spec.Replicas, 1)))
	case *appsv1.DaemonSet:
		short := o.Status.CurrentNumberScheduled < o.Status.DesiredNumberScheduled
		return cause.Deepest(i.ofPods(ctx, i.pods(ctx, o.Namespace, o.Spec.Selector)), i.ofRefusal(ctx, ref, o, short))
	case *batchv1.Job:
		if o.Status.CompletionTime == nil {
			pods := i.pods(ctx, o.Namespace, o.Spec.Selector)
			return cause.Deepest(i.ofPods(ctx, pods), i.ofRefusal(ctx, ref, o, len(pods) == 0))
		}
	}
	return cause.Cause{}
}
