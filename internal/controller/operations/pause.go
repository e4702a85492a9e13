package operations

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/chandler-io/chandler/internal/controller/served"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube/podowner"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	// stopTime is how long pods may take to go before the status names them.
	stopTime = 10 * time.Second
	// uninstallTime is how long the uninstall of a paused application may take before its pods are started.
	uninstallTime = 5 * time.Second
)

// holdChange is applyHolds or liftHolds.
type holdChange func(*unstructured.Unstructured, []hold) error

func (p *pass) pause(ctx context.Context) error {
	if !p.operations.Pause.ByChart {
		return errors.Join(p.changeOwners(ctx, applyHolds), p.notePods(ctx))
	}
	return errors.Join(p.pauseByChart(ctx), p.noteLeftover(ctx), p.notePods(ctx))
}

// pauseByChart gives the chart its values once nothing can be lost by that.
func (p *pass) pauseByChart(ctx context.Context) error {
	if err := p.changeShielded(ctx, applyHolds); err != nil || p.operations.HasPauseValues() {
		return err
	}
	def := served.Definition(ctx, p.cached, p.hr)
	if detached, err := p.detachClaims(ctx); !detached || def == nil {
		return err
	}
	settings, _ := definition.Resolve(def.Served(), p.platform)
	return p.operations.GivePauseValues(p.next, settings)
}

func (p *pass) chartHasPaused() bool {
	return release.OperationsOf(p.hr).HasPauseValues() && release.FluxVerdict(p.hr).Status == metav1.ConditionTrue
}

// helpUninstall starts the pods of a paused application whose deletion does not end. A hook may be waiting for them.
func (p *pass) helpUninstall(ctx context.Context) (reconcile.Result, error) {
	if pause := p.operations.Pause; pause == nil || pause.ByChart {
		return reconcile.Result{}, nil
	}
	if wait := uninstallTime - time.Since(p.hr.DeletionTimestamp.Time); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	return reconcile.Result{}, p.changeOwners(ctx, liftHolds)
}

// resume starts the pods before it lets Flux at the release again, since the hooks of an upgrade may need them.
func (p *pass) resume(ctx context.Context) (err error) {
	switch {
	case !p.operations.Pause.ByChart:
		err = p.changeOwners(ctx, liftHolds)
	case p.operations.HasPauseValues():
		return p.operations.TakePauseValues(p.next)
	case release.FluxVerdict(p.hr).Status != metav1.ConditionTrue:
		return nil // until Helm lists them again, the shielded objects need their mark
	default:
		err = errors.Join(p.changeShielded(ctx, liftHolds), p.reattachClaims(ctx))
	}
	if err == nil {
		p.operations.EndPause(p.next)
	}
	return err
}

// changeOwners goes on after a failure, so that one object which cannot be changed leaves no other running or stopped.
func (p *pass) changeOwners(ctx context.Context, change holdChange) error {
	owners, errs := ownership.WholeObjects(ctx, p.live, p.hr, podowner.All...)
	for _, owner := range owners {
		if !isFinishedJob(owner) {
			errs = errors.Join(errs, p.change(ctx, owner, change, stops[owner.GroupVersionKind()]))
		}
	}
	return errs
}

func isFinishedJob(owner *unstructured.Unstructured) bool {
	_, finished, _ := unstructured.NestedString(owner.Object, "status", "completionTime")
	return finished && owner.GroupVersionKind() == podowner.Job
}

func (p *pass) change(ctx context.Context, object *unstructured.Unstructured, change holdChange, holds []hold) error {
	before := object.DeepCopy()
	if err := change(object, holds); err != nil || reflect.DeepEqual(before, object) {
		return err
	}
	return client.IgnoreNotFound(p.live.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

// notePods records whether any pod is left.
func (p *pass) notePods(ctx context.Context) error {
	pods, err := ownership.Pods(ctx, p.live, p.hr, "")
	if err != nil {
		return err
	}
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	})
	pause := p.operations.Pause
	// Helm may still be about to start pods.
	applied := !p.helmIsAtWork() && (!pause.ByChart || p.chartHasPaused())
	pause.Stopped, pause.Remaining = len(pods) == 0 && applied, ""
	switch {
	case len(pods) == 0 || p.age() < stopTime:
	case len(pods) == 1:
		pause.Remaining = "pod " + pods[0].Name
	default:
		pause.Remaining = fmt.Sprintf("%d pods, such as %s", len(pods), pods[0].Name)
	}
	return nil
}

// helmIsAtWork reports whether an install or an upgrade from before the pause may still be running. A suspension does
// not end one, and if Flux is restarted meanwhile, nothing corrects its status.
func (p *pass) helmIsAtWork() bool {
	limit := max(p.hr.GetInstall().GetTimeout(p.hr.GetTimeout()).Duration, p.hr.GetUpgrade().GetTimeout(p.hr.GetTimeout()).Duration)
	return apimeta.IsStatusConditionPresentAndEqual(p.hr.Status.Conditions, meta.ReadyCondition, metav1.ConditionUnknown) && p.age() < limit
}
