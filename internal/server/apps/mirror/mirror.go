// Package mirror keeps a copy of the applications' HelmReleases, fed by one watch, and answers lists
// and watches from it with the consistency that kube-apiserver would give.
//
// A revision here is always etcd's, which Kubernetes shows as a resourceVersion.
package mirror

import (
	"context"
	"io"
	"sync"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"
)

// Scope chooses releases. Namespace and Name may be empty; Name is a release's, with its prefix.
type Scope struct {
	Kind, Namespace, Name string
}

func (s Scope) holds(r *Record) bool {
	return (s.Namespace == "" || s.Namespace == r.Release.Namespace) && (s.Name == "" || s.Name == r.Release.Name)
}

// source is what the mirror needs of the cluster to stay a copy of it. Client is the real one.
type source interface {
	list(ctx context.Context, namespace string, options metav1.ListOptions) (Snapshot, error)
	census(ctx context.Context, namespace string, options metav1.ListOptions) (census, error)
	revision(ctx context.Context) (uint64, error)
	watch(ctx context.Context, options metav1.ListOptions) (eventStream, error)
	touch(ctx context.Context, marker *helmv2.HelmRelease) (revision uint64, err error)
}

// eventStream is an open watch.
type eventStream interface {
	io.Closer
	// next waits for an event. It returns io.EOF when kube-apiserver has ended the watch.
	next() (watch.EventType, *Record, error)
}

// Options says which releases a mirror holds.
type Options struct {
	// Group is the API group of the applications.
	Group string
	// Namespace is Chandler's own, where the marker is kept.
	Namespace string
}

// Mirror is the copy.
type Mirror struct {
	// Client makes the writes, which reach the mirror through its watch.
	*Client
	source source
	group  string
	marker *marker
	// censuses has the lists of one scope take turns, so that they can share a census.
	censuses Turns[Scope]

	mu sync.RWMutex
	// revision is the last that the watch has reported; every event up to it has been applied.
	revision uint64
	// listed is the revision of the last full list, before which there is no history.
	listed uint64
	kinds  map[string]*kindLog
	budget *historyBudget
	// moved is closed, and replaced, when revision or trusted changes.
	moved chan struct{}
	kept  []keptSnapshot

	// trusted ends when the watch is interrupted, and is replaced once the mirror has been checked against
	// the cluster. Nothing is called current in between: etcd may have been restored meanwhile.
	trusted  context.Context
	distrust context.CancelCauseFunc
	// failingSince is zero while the watch works, and failure is why it last did not.
	failingSince time.Time
	failure      error
}

// Start returns a mirror once it is filled. It follows the cluster until ctx ends.
func Start(ctx context.Context, client *Client, options Options) (*Mirror, error) {
	m, err := start(ctx, client, options)
	if err == nil {
		m.Client = client
	}
	return m, err
}

func start(ctx context.Context, source source, options Options) (*Mirror, error) {
	m := &Mirror{source: source, group: options.Group, marker: newMarker(ctx, source, options), moved: make(chan struct{})}
	for {
		err := m.relist(ctx, relistAtStart)
		if err == nil {
			break
		}
		if !pause(ctx, time.Second) {
			return nil, ctx.Err()
		}
		klog.ErrorS(err, "Listing HelmReleases; is Flux installed?")
	}
	go m.follow(ctx, m.trust(ctx))
	return m, nil
}

// log returns a kind's log, making it if need be. The caller holds the write lock.
func (m *Mirror) log(kind string) *kindLog {
	if m.kinds[kind] == nil {
		m.kinds[kind] = newKindLog(m.listed, m.budget)
	}
	return m.kinds[kind]
}

// Revision returns the last revision that the mirror has reached.
func (m *Mirror) Revision() uint64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.revision
}

// Reach waits until the mirror has reached a revision, or ctx has ended. It makes no request.
func (m *Mirror) Reach(ctx context.Context, revision uint64) {
	for {
		m.mu.RLock()
		reached, moved := m.revision >= revision, m.moved
		m.mu.RUnlock()
		if reached {
			return
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return
		}
	}
}

// Cached returns the mirror's record of a release, which may be stale, or nil.
func (m *Mirror) Cached(scope Scope) *Record {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.kinds[scope.Kind].get(scope.Namespace + "/" + scope.Name)
}

// CachedOfAnyKind is Cached for a release whose kind is not known.
func (m *Mirror) CachedOfAnyKind(namespace, name string) *Record {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, log := range m.kinds {
		if record := log.get(namespace + "/" + name); record != nil {
			return record
		}
	}
	return nil
}

// Live reads a release from the cluster. If the mirror has the same revision, that record is returned,
// with all that has been derived from it.
func (m *Mirror) Live(ctx context.Context, scope Scope, resourceVersion string) (*Record, error) {
	raw, err := m.get(ctx, scope.Namespace, scope.Name, resourceVersion)
	if err != nil {
		return nil, err
	}
	cached := m.Cached(scope)
	if cached != nil && cached.digest == digestOf(raw) {
		return cached, nil
	}
	record, err := parseRecord(raw)
	if err == nil && cached != nil && cached.Revision == record.Revision && cached.Release.UID == record.Release.UID {
		return cached, nil
	}
	return record, err
}

// pause waits, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
