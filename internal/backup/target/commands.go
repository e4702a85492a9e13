package target

import (
	"context"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/podexec"
)

const containerPollInterval = 5 * time.Second

// Dump runs the definition's dump command.
func (r *Running) Dump(ctx context.Context, out io.Writer) error {
	return r.whileAlive(ctx, func(ctx context.Context) error { return r.container.Dump(ctx, r.target.Operation.Dump, out) })
}

// Restore runs the definition's restore command on the size bytes that in writes.
func (r *Running) Restore(ctx context.Context, size int64, in podexec.Input) error {
	return r.whileAlive(ctx, func(ctx context.Context) error { return r.container.Restore(ctx, r.target.Operation.Restore, size, in) })
}

// whileAlive ends a command whose container has ended. Its connection may not tell: containerd keeps that open while
// there is unread input, and a node that is gone closes nothing.
func (r *Running) whileAlive(ctx context.Context, command func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		if wait.PollUntilContextCancel(ctx, containerPollInterval, false, r.ended) == nil {
			stop(job.Fail(chandlerv1.ReasonInterrupted, "container %s of pod %s has ended", r.container.Name, r.Pod.Name))
		}
	}()
	return job.Cause(ctx, command(ctx))
}

// ended takes a pod that cannot be read for one that still runs.
func (r *Running) ended(ctx context.Context) (bool, error) {
	pod := &corev1.Pod{}
	if err := r.target.finder.Live.Client.Get(ctx, client.ObjectKeyFromObject(r.Pod), pod); err != nil {
		return apierrors.IsNotFound(err), nil
	}
	return r.runningID(pod) != r.runningID(r.Pod), nil
}

// runningID returns the ID of the commands' container, if that runs.
func (r *Running) runningID(pod *corev1.Pod) string {
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if status.Name == r.container.Name && status.State.Running != nil {
			return status.ContainerID
		}
	}
	return ""
}
