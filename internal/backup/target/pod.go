package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/podexec"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
)

const pollInterval = 500 * time.Millisecond

// Running is an application together with the pod in which its commands run.
type Running struct {
	App *appsv1.Application
	Pod *corev1.Pod

	target    *Target
	container podexec.Container
}

// Need says what to wait for.
type Need struct {
	// UID, if set, is that of the only application that will do.
	UID types.UID
	// Ready asks that all of the application is ready, and not just one pod.
	Ready bool
	// Patience is how long to wait.
	Patience time.Duration
	// Waiting, if set, is told each new cause of waiting.
	Waiting func(cause string)
}

// Await waits for a ready pod of the application. It fails at once for what waiting cannot mend, such as a pause.
func (t *Target) Await(ctx context.Context, need Need) (*Running, error) {
	deadline, told := time.Now().Add(need.Patience), ""
	for {
		running, err := t.look(ctx, need)
		if _, final := errors.AsType[*job.Failure](err); final || err == nil {
			return running, err
		}
		if time.Now().After(deadline) {
			return nil, job.Fail(chandlerv1.ReasonNotReady, "after %s, %v", need.Patience, err)
		}
		if need.Waiting != nil && err.Error() != told {
			told = err.Error()
			need.Waiting(told)
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// look returns a job.Failure for what is final, and another error for what may pass.
func (t *Target) look(ctx context.Context, need Need) (*Running, error) {
	app, err := t.Get(ctx)
	if err != nil {
		return nil, err
	}
	ready := meta.FindStatusCondition(app.Status.Conditions, appsv1.ConditionReady)
	switch {
	case need.UID != "" && app.UID != need.UID:
		return nil, job.Fail(chandlerv1.ReasonApplicationNotFound, "%s has been deleted, and another has its name", t.Ref)
	case app.IsPaused():
		return nil, job.Fail(chandlerv1.ReasonPaused, "%s is paused, so it has no pod to run in; resume it first", t.Ref)
	case need.Ready && ready != nil && app.Status.Phase != appsv1.PhaseReady:
		return nil, fmt.Errorf("%s is %s: %s", t.Ref, app.Status.Phase, ready.Message)
	}
	pod, err := t.readyPod(ctx, app)
	if err != nil {
		return nil, err
	}
	err = ownership.CheckReal(ctx, t.finder.Live.Client, pod)
	if errors.Is(err, ownership.ErrSimulated) {
		return nil, job.Fail(chandlerv1.ReasonNotSupported, "%v", err)
	}
	name := cmp.Or(t.Operation.Container, pod.Spec.Containers[0].Name)
	if !slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), func(c corev1.Container) bool { return c.Name == name }) {
		return nil, job.Fail(chandlerv1.ReasonNotSupported, "the definition's operations.backup.container: pod %s has no container %s", pod.Name, name)
	}
	container := podexec.Container{Config: t.finder.Live.Config, Namespace: pod.Namespace, Pod: pod.Name, Name: name}
	return &Running{App: app, Pod: pod, target: t, container: container}, err
}

// readyPod returns the first by name of the application's own pods that have the operation's type, and are ready.
func (t *Target) readyPod(ctx context.Context, app *appsv1.Application) (*corev1.Pod, error) {
	hr := &helmv2.HelmRelease{}
	if err := t.finder.Live.Client.Get(ctx, client.ObjectKey{Namespace: t.Namespace, Name: release.Name(t.Definition, t.Ref.Name)}, hr); err != nil {
		return nil, err
	}
	if release.UID(hr.UID) != app.UID {
		return nil, fmt.Errorf("%s is being replaced", t.Ref)
	}
	pods, err := ownership.Pods(ctx, t.finder.Live.Client, hr, t.Operation.Type)
	if err != nil {
		return nil, fmt.Errorf("%s has no pod to run in: %w", t.Ref, err)
	}
	if i := slices.IndexFunc(pods, isReady); i >= 0 {
		return &pods[i], nil
	}
	return nil, fmt.Errorf("%s is %s, and has no ready pod to run in", t.Ref, app.Status.Phase)
}

func isReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
