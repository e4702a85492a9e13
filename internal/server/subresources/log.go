package subresources

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/ownership"
)

// lookAgain is how often a followed log looks for containers that have started since.
const lookAgain = 3 * time.Second

func (c *call) log() error {
	options, err := parseLogOptions(c.req.URL.Query())
	if err != nil {
		return c.refuse(http.StatusBadRequest, "%v", err)
	}
	if err := c.admit(&options, false); err != nil {
		return err
	}
	ctx, end, err := c.beginStream("get")
	if err != nil {
		return err
	}
	defer end()
	hr, err := c.release(ctx)
	if err != nil {
		return err
	}
	sources, err := c.firstSources(ctx, hr, options)
	if err != nil {
		return err
	}
	reader := &logReader{call: c, options: options, places: 1}
	defer func() { c.streams.give(c.info.Namespace, reader.places-1) }()
	if options.Follow && !reader.makeRoom(len(sources)) {
		return c.tooManyStreams()
	}
	reader.out = newLineWriter(ctx, c.w)
	defer reader.out.close()
	if options.Follow {
		reader.follow(ctx, hr, sources)
	} else {
		for _, source := range sources {
			reader.read(ctx, source, options)
		}
	}
	if cause := context.Cause(ctx); cause != nil {
		reader.out.fail(fmt.Errorf("the log has ended: %w", cause))
	}
	return nil
}

// firstSources says why there is nothing to read, unless that may change while the log is followed.
func (c *call) firstSources(ctx context.Context, hr *helmv2.HelmRelease, options appsv1.LogOptions) ([]source, error) {
	pods, err := ownership.Pods(ctx, c.live, hr, options.Type)
	if err == nil && len(pods) > 0 {
		err = ownership.CheckReal(ctx, c.live, &pods[0])
	}
	if err != nil {
		return nil, c.failed(err)
	}
	switch sources := sourcesOf(pods, options); {
	case len(pods) == 0:
		return nil, c.lacksPods(hr, "it has no such pods")
	case options.Container != "" && !anyHasContainer(pods, options.Container):
		return nil, c.refuse(http.StatusBadRequest, "container: none of those pods has one called %q", options.Container)
	case len(sources) > 0 || options.Follow:
		return sources, nil
	case options.Previous:
		return nil, c.refuse(http.StatusBadRequest, "previous: none of its containers has been restarted")
	}
	return nil, c.lacksPods(hr, "none of its containers has started")
}

func anyHasContainer(pods []corev1.Pod, name string) bool {
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool { return c.Name == name })
	})
}

// logReader joins the logs of containers into one answer.
type logReader struct {
	*call
	options appsv1.LogOptions
	out     *lineWriter
	// places is how many of the namespace's streams it has taken, that of the request included.
	places int
}

// makeRoom reports whether n containers may be followed at once.
func (r *logReader) makeRoom(n int) bool {
	if n > r.places && !r.streams.take(r.info.Namespace, n-r.places) {
		return false
	}
	r.places = max(r.places, n)
	return true
}

// read copies one container's log, and reports whether that was all of it. A failure is told in the answer.
func (r *logReader) read(ctx context.Context, from source, options appsv1.LogOptions) bool {
	stream, err := r.core.CoreV1().Pods(r.info.Namespace).GetLogs(from.pod, &corev1.PodLogOptions{
		Container: from.container, Follow: options.Follow, Previous: options.Previous, Timestamps: options.Timestamps,
		SinceSeconds: options.SinceSeconds, TailLines: options.TailLines,
	}).Stream(ctx)
	if err == nil {
		defer stream.Close()
		err = r.out.copy(fmt.Sprintf("[%s/%s] ", from.pod, from.container), stream)
	}
	if err != nil && ctx.Err() == nil && !apierrors.IsNotFound(err) {
		r.out.fail(fmt.Errorf("the log of %s/%s is incomplete: %w", from.pod, from.container, err))
		return false
	}
	return true
}

// follow reads each container as it runs, until ctx ends or the application has gone. It also ends if a log
// breaks off, since that container would be missing from then on.
func (r *logReader) follow(ctx context.Context, hr *helmv2.HelmRelease, sources []source) {
	ctx, cancel := context.WithCancel(ctx)
	var readers sync.WaitGroup
	defer readers.Wait()
	defer cancel()
	ticker := time.NewTicker(lookAgain)
	defer ticker.Stop()

	begun, options := map[source]bool{}, r.options
	for {
		if !r.makeRoom(len(sources)) {
			r.out.fail(r.tooManyStreams())
			return
		}
		current := map[source]bool{}
		for _, from := range sources {
			current[from] = true
			if !begun[from] {
				options := options
				readers.Go(func() {
					if !r.read(ctx, from, options) {
						cancel()
					}
				})
			}
		}
		// A container that starts from now on is read from its first line.
		begun, options.SinceSeconds, options.TailLines = current, nil, nil
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if now, err := r.release(ctx); apierrors.IsNotFound(err) || (err == nil && now.UID != hr.UID) {
			r.out.fail(errors.New("the log has ended: the application has been deleted"))
			return
		}
		// After a failure, what is being read goes on, and the next look may succeed.
		if pods, err := ownership.Pods(ctx, r.live, hr, options.Type); err == nil {
			sources = sourcesOf(pods, options)
		}
	}
}
