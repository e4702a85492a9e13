package mirror

import (
	"context"
	"errors"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// MarkerName is the name of the marker, a HelmRelease in Chandler's namespace that installs nothing.
const MarkerName = "chandler-marker"

const (
	touchAnnotation = "chandler.io/touched"
	// A replica writes the marker at most markerRate times a second, after a burst.
	markerRate, markerBurst = 10, 10
	markerTimeout           = 2 * time.Second
	// markerRest is how long the marker is left alone after a write has failed.
	markerRest = 30 * time.Second
)

var errMarkerRests = errors.New("the last write to the marker failed")

// marker writes to the marker release on behalf of lists. A watch delivers the changes of one resource in order,
// so a mirror that has seen such a write has seen every write that was acknowledged before it began.
type marker struct {
	// life bounds the writes. They are shared, so no one list's context may.
	life    context.Context
	source  source
	release *helmv2.HelmRelease
	pace    *rate.Limiter
	// writing is held from the start of a write to its end.
	writing chan struct{}

	mu sync.Mutex
	// next is the write that has yet to begin, if any list waits for one.
	next      *markerWrite
	restUntil time.Time
}

type markerWrite struct {
	done     chan struct{}
	revision uint64
	err      error
}

func newMarker(life context.Context, source source, options Options) *marker {
	release := &helmv2.HelmRelease{
		TypeMeta: metav1.TypeMeta{APIVersion: helmv2.GroupVersion.String(), Kind: helmv2.HelmReleaseKind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: options.Namespace, Name: MarkerName,
			// With no label for a kind, nothing takes it for an application.
			Labels:      map[string]string{appsv1.GroupLabel: options.Group},
			Annotations: map[string]string{"kubernetes.io/description": "Installs nothing. Chandler writes to it to learn that its cache is current."},
		},
		// Neither the source nor the account exists, in case someone resumes it.
		Spec: helmv2.HelmReleaseSpec{
			Suspend: true, Interval: metav1.Duration{Duration: 24 * time.Hour}, ServiceAccountName: MarkerName,
			ChartRef: &helmv2.CrossNamespaceSourceReference{Kind: "OCIRepository", Name: MarkerName},
		},
	}
	return &marker{life: life, source: source, release: release, pace: rate.NewLimiter(markerRate, markerBurst), writing: make(chan struct{}, 1)}
}

// throttled reports whether a write would have to wait for its turn.
func (k *marker) throttled() bool { return k.pace.Tokens() < 1 }

// touch returns the revision of a write that began after the call. Concurrent callers share one.
func (k *marker) touch(ctx context.Context) (uint64, error) {
	k.mu.Lock()
	if time.Now().Before(k.restUntil) {
		k.mu.Unlock()
		return 0, errMarkerRests
	}
	if k.next == nil {
		k.next = &markerWrite{done: make(chan struct{})}
		go k.write(k.next)
	}
	write := k.next
	k.mu.Unlock()
	select {
	case <-write.done:
		return write.revision, write.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (k *marker) write(w *markerWrite) {
	defer close(w.done)
	k.writing <- struct{}{}
	defer func() { <-k.writing }()
	_ = k.pace.Wait(k.life) // if life has ended, the write fails too
	k.mu.Lock()
	k.next = nil
	k.mu.Unlock()

	ctx, cancel := context.WithTimeout(k.life, markerTimeout)
	defer cancel()
	w.revision, w.err = k.source.touch(ctx, k.release)
	if w.err != nil {
		klog.ErrorS(w.err, "Cannot write the marker; large lists will be slower for a while", "release", klog.KObj(k.release))
		k.mu.Lock()
		k.restUntil = time.Now().Add(markerRest)
		k.mu.Unlock()
	}
}
