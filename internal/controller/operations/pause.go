package operations

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/controller/served"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube/podowner"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
)

// stopTime is how long pods may take to go before the status names them.
const stopTime = 10 * time.Second

// shielded are the kinds that hold an application's data, passwords and addresses.
var shielded = []schema.GroupVersionKind{
	corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("Service"),
}

// holdChange is applyHolds or liftHolds.
type holdChange func(*unstructured.Unstructured, []hold) error

func (p *pass) pause(ctx context.Context) error {
	if !p.operations.Pause.ByChart {
		return errors.Join(p.changeOwners(ctx, applyHolds), p.notePods(ctx))
	}
	if err := p.changeShielded(ctx, applyHolds); err != nil {
		return errors.Join(err, p.notePods(ctx))
	}
	if def := served.Definition(ctx, p.cached, p.hr); def != nil && !p.operations.HasPauseValues() {
		settings, _ := definition.Resolve(def.Served(), p.platform)
		if err := p.operations.GivePauseValues(p.next, settings); err != nil {
			return err
		}
	}
	return p.notePods(ctx)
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
		err = p.changeShielded(ctx, liftHolds)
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
	// A chart that has yet to get its values may still be about to start pods.
	applied := !pause.ByChart || (release.OperationsOf(p.hr).HasPauseValues() && release.FluxVerdict(p.hr).Status == metav1.ConditionTrue)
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
