// Package mirror keeps a copy of the applications' HelmReleases, fed by one watch, and answers lists
// and watches from it with the consistency that the host would give.
package mirror

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

const retryDelay = 250 * time.Millisecond

// Scope chooses releases. Namespace and Name may be empty; Name is a release's, with its prefix.
type Scope struct {
	Kind, Namespace, Name string
}

func (s Scope) holds(r *Record) bool {
	return (s.Namespace == "" || s.Namespace == r.Release.Namespace) && (s.Name == "" || s.Name == r.Release.Name)
}

// Mirror is the copy.
type Mirror struct {
	*Host
	group  string
	fences Turns[Scope]

	mu sync.RWMutex
	// revision is the last that the host has reported; every event up to it has been applied.
	revision uint64
	// listed is the revision of the last full list, before which there is no history.
	listed uint64
	kinds  map[string]*kindLog
	// moved is closed, and replaced, when revision changes.
	moved  chan struct{}
	proven []proof
}

// Start returns a mirror of the releases in an application group, once it is filled. It follows the
// host until ctx ends.
func Start(ctx context.Context, host *Host, group string) (*Mirror, error) {
	m := &Mirror{Host: host, group: group, kinds: map[string]*kindLog{}, moved: make(chan struct{})}
	if err := m.relist(ctx); err != nil {
		return nil, err
	}
	go m.follow(ctx)
	return m, nil
}

func (m *Mirror) selector() string {
	return appsv1.GroupLabel + "=" + m.group + "," + appsv1.KindLabel
}

func (m *Mirror) follow(ctx context.Context) {
	for ctx.Err() == nil {
		m.mu.RLock()
		from := m.revision
		m.mu.RUnlock()
		err := m.watch(ctx, metav1.ListOptions{
			LabelSelector: m.selector(), ResourceVersion: formatRevision(from), TimeoutSeconds: new(300 + rand.Int64N(300)),
		}, m.apply)
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			klog.InfoS("The host has dropped history that the mirror lacks; listing HelmReleases again")
			_ = m.relist(ctx) // fails only when ctx ends
			continue
		}
		if err != nil && ctx.Err() == nil {
			klog.ErrorS(err, "Watching HelmReleases")
		}
		pause(ctx, retryDelay)
	}
}

// relist replaces the mirror's content, trying until it succeeds. What happened in between is unknown,
// so all subscriptions end.
func (m *Mirror) relist(ctx context.Context) error {
	snapshot, err := m.list(ctx, "", metav1.ListOptions{LabelSelector: m.selector()})
	for ; err != nil; snapshot, err = m.list(ctx, "", metav1.ListOptions{LabelSelector: m.selector()}) {
		if pause(ctx, 4*retryDelay); ctx.Err() != nil {
			return ctx.Err()
		}
		klog.ErrorS(err, "Listing HelmReleases; is Flux installed?")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.kinds
	m.kinds, m.listed, m.proven = map[string]*kindLog{}, snapshot.Revision, nil
	for _, record := range snapshot.Records {
		// An unchanged record keeps what was derived from it.
		if known := old[record.kind()].get(record.Release.Namespace, record.Release.Name); known != nil && known.Revision == record.Revision {
			record = known
		}
		m.log(record.kind()).put(record)
	}
	for _, log := range old {
		log.endSubscriptions()
	}
	m.advance(snapshot.Revision)
	return nil
}

func (m *Mirror) apply(kind watch.EventType, record *Record) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if kind == watch.Bookmark {
		for _, log := range m.kinds {
			log.trim(now)
		}
		m.forgetProofs(now)
		m.advance(max(m.revision, record.Revision))
		return
	}
	home := m.log(record.kind())
	// A release whose kind label changes leaves one kind and joins another.
	for _, log := range m.kinds {
		before := log.get(record.Release.Namespace, record.Release.Name)
		if log == home && kind != watch.Deleted {
			log.append(&Event{Revision: record.Revision, Before: before, After: record, seen: now})
		} else if before != nil {
			log.append(&Event{Revision: record.Revision, Before: before, seen: now})
		}
	}
	m.advance(record.Revision)
}

func (m *Mirror) advance(revision uint64) {
	m.revision = revision
	close(m.moved)
	m.moved = make(chan struct{})
}

// log returns a kind's log, making it if need be. The caller holds the write lock.
func (m *Mirror) log(kind string) *kindLog {
	if m.kinds[kind] == nil {
		m.kinds[kind] = newKindLog(m.listed)
	}
	return m.kinds[kind]
}

// Cached returns the mirror's record of a release, which may be stale, or nil.
func (m *Mirror) Cached(scope Scope) *Record {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.kinds[scope.Kind].get(scope.Namespace, scope.Name)
}

// CachedOfAnyKind is Cached for a release whose kind is not known.
func (m *Mirror) CachedOfAnyKind(namespace, name string) *Record {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, log := range m.kinds {
		if record := log.get(namespace, name); record != nil {
			return record
		}
	}
	return nil
}

// Live reads a release from the host. If the mirror has the same revision, that record is returned,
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
	if err == nil && cached != nil && cached.Revision == record.Revision {
		return cached, nil
	}
	return record, err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
