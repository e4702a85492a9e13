package subresources

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

func parseLogOptions(query url.Values) (options appsv1.LogOptions, errs error) {
	flag := func(name string) bool {
		on, err := strconv.ParseBool(query.Get(name))
		if query.Has(name) && err != nil {
			errs = errors.Join(errs, fmt.Errorf("%s: %q is not true or false", name, query.Get(name)))
		}
		return on
	}
	number := func(name string, least int64) *int64 {
		if !query.Has(name) {
			return nil
		}
		n, err := strconv.ParseInt(query.Get(name), 10, 32)
		if err != nil || n < least {
			errs = errors.Join(errs, fmt.Errorf("%s: %q is not a whole number from %d to 2147483647", name, query.Get(name), least))
		}
		return &n
	}
	options = appsv1.LogOptions{
		Type: query.Get("type"), Container: query.Get("container"),
		Follow: flag("follow"), Previous: flag("previous"), Timestamps: flag("timestamps"),
		SinceSeconds: number("sinceSeconds", 1), TailLines: number("tailLines", 0),
	}
	if options.Follow && options.Previous {
		errs = errors.Join(errs, errors.New("follow: a previous container has ended, and cannot be followed"))
	}
	return options, errs
}

// source is one run of one container.
type source struct {
	pod, container string
	// id is the container runtime's.
	id string
}

// sourcesOf returns the containers that have a log to read, each pod's init containers first.
func sourcesOf(pods []corev1.Pod, options appsv1.LogOptions) (sources []source) {
	for _, pod := range pods {
		for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
			for _, status := range statuses {
				found, last := source{pod: pod.Name, container: status.Name, id: status.ContainerID}, status.LastTerminationState.Terminated
				switch started := status.State.Running != nil || status.State.Terminated != nil; {
				case options.Container != "" && status.Name != options.Container:
					continue
				case started && !options.Previous:
				case last != nil:
					found.id = last.ContainerID // the kubelet gives this one for a container that waits to start again, too
				default:
					continue
				}
				sources = append(sources, found)
			}
		}
	}
	return sources
}
