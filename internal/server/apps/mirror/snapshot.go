package mirror

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

const (
	// In a scope of up to smallScope releases, a census costs about as much as a write to the marker.
	smallScope = 64
	// In one of up to mediumScope, a census costs less than waiting for the marker's next turn.
	mediumScope = 500
	// Up to maxKept snapshots are kept, each for keptFor.
	maxKept, keptFor = 16, time.Minute
	// patience is how long a read waits for an interrupted watch before it is refused.
	patience = 15 * time.Second
)

var errInterrupted = errors.New("their watch is interrupted")

// Snapshot is exactly what a scope held at a revision, in key order. Callers must not change it.
type Snapshot struct {
	Records  []*Record
	Revision uint64
}

// keptSnapshot is kept for other lists, and for its own later pages.
type keptSnapshot struct {
	Snapshot
	scope Scope
	made  time.Time
}

// Current returns a snapshot that holds every write that the cluster had acknowledged when it was called.
//
// The cluster's revision counts writes to all resources, and a watch of HelmReleases hears of it only
// once a minute. So the mirror is nearly always behind in number while right in content. A write to the
// marker settles which it is at a fixed cost, and a census at one that grows with the scope.
func (m *Mirror) Current(ctx context.Context, scope Scope) (Snapshot, error) {
	return m.whileTrusted(ctx, func(ctx context.Context) (Snapshot, error) {
		m.mu.RLock()
		seen, size := m.revision, len(m.kinds[scope.Kind].within(scope))
		m.mu.RUnlock()
		throttled := m.marker.throttled()
		if size <= smallScope || (throttled && size <= mediumScope) {
			c, err := m.source.census(ctx, scope.Namespace, m.options(scope, 0, ""))
			if err = m.unlessRestored(err, c.revision < seen); err != nil {
				return Snapshot{}, err
			}
			return m.awaitCensus(ctx, scope, c)
		}
		if throttled {
			// If nothing at all was written since the marker, there is no need to wait for its next turn.
			revision, err := m.clusterRevision(ctx, seen)
			if err != nil {
				return Snapshot{}, err
			}
			if snapshot, ok := m.knownSince(scope, revision); ok {
				return snapshot, nil
			}
		}
		if written, err := m.marker.touch(ctx); err == nil {
			if err := m.unlessRestored(nil, written <= seen); err != nil {
				return Snapshot{}, err
			}
			return m.awaitMarker(ctx, scope, written)
		}
		revision, err := m.clusterRevision(ctx, seen)
		if err != nil {
			return Snapshot{}, err
		}
		return m.notOlderThan(ctx, scope, revision)
	})
}

// clusterRevision asks for the cluster's revision, which must not be before one that the mirror has seen.
func (m *Mirror) clusterRevision(ctx context.Context, seen uint64) (uint64, error) {
	revision, err := m.source.revision(ctx)
	return revision, m.unlessRestored(err, revision < seen)
}

// unlessRestored passes on the error of a request. If there is none, and the answer shows that the cluster's
// revision went back, it interrupts the mirror.
func (m *Mirror) unlessRestored(err error, wentBack bool) error {
	if err != nil || !wentBack {
		return err
	}
	m.interrupt(errRestored)
	return errRestored
}

// NotOlderThan returns a snapshot at a revision or later. Zero takes the mirror as it is.
func (m *Mirror) NotOlderThan(ctx context.Context, scope Scope, revision uint64) (Snapshot, error) {
	if revision == 0 {
		snapshot, _ := m.knownSince(scope, 0)
		return snapshot, nil
	}
	return m.whileTrusted(ctx, func(ctx context.Context) (Snapshot, error) { return m.notOlderThan(ctx, scope, revision) })
}

func (m *Mirror) notOlderThan(ctx context.Context, scope Scope, revision uint64) (Snapshot, error) {
	if snapshot, ok := m.knownSince(scope, revision); ok {
		return snapshot, nil
	}
	// Concurrent lists wait for one census, and reuse its result if that is new enough.
	done, err := m.censuses.Take(ctx, scope)
	if err != nil {
		return Snapshot{}, err
	}
	defer done()
	if snapshot, ok := m.knownSince(scope, revision); ok {
		return snapshot, nil
	}
	c, err := m.source.census(ctx, scope.Namespace, m.options(scope, revision, metav1.ResourceVersionMatchNotOlderThan))
	if err != nil {
		return Snapshot{}, err
	}
	return m.awaitCensus(ctx, scope, c)
}

// Exact returns the snapshot at a revision, or the cluster's error if it no longer has that one either.
func (m *Mirror) Exact(ctx context.Context, scope Scope, revision uint64) (Snapshot, error) {
	return m.whileTrusted(ctx, func(ctx context.Context) (Snapshot, error) {
		options := m.options(scope, revision, metav1.ResourceVersionMatchExact)
		snapshot, ok := m.knownAt(scope, revision)
		if !ok && m.Revision() < revision {
			c, err := m.source.census(ctx, scope.Namespace, options)
			if err != nil {
				return Snapshot{}, err
			}
			if snapshot, err = m.awaitCensus(ctx, scope, c); err != nil || snapshot.Revision == revision {
				return snapshot, err
			}
			snapshot, ok = m.knownAt(scope, revision)
		}
		if !ok {
			var err error
			if snapshot, err = m.source.list(ctx, scope.Namespace, options); err != nil {
				return Snapshot{}, err
			}
		}
		m.keep(ctx, scope, snapshot) // it is for a page, and more will follow
		return snapshot, nil
	})
}

// whileTrusted calls read until the watch was not interrupted from the start of a call to its end.
func (m *Mirror) whileTrusted(ctx context.Context, read func(context.Context) (Snapshot, error)) (Snapshot, error) {
	for deadline := time.Now().Add(patience); ; {
		m.mu.RLock()
		trusted, moved := m.trusted, m.moved
		m.mu.RUnlock()
		if trusted.Err() == nil {
			attempt, cancel := context.WithCancel(trusted)
			stop := context.AfterFunc(ctx, cancel)
			snapshot, err := read(attempt)
			stop()
			cancel()
			switch {
			case ctx.Err() != nil:
				return Snapshot{}, ctx.Err()
			case trusted.Err() == nil:
				return snapshot, err
			}
			continue
		}
		select {
		case <-moved:
		case <-time.After(time.Until(deadline)):
			return Snapshot{}, errInterrupted
		case <-ctx.Done():
			return Snapshot{}, ctx.Err()
		}
	}
}

func (m *Mirror) options(scope Scope, revision uint64, match metav1.ResourceVersionMatch) metav1.ListOptions {
	options := metav1.ListOptions{LabelSelector: m.selector() + "," + appsv1.KindLabel + "=" + scope.Kind}
	if scope.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", scope.Name).String()
	}
	if match != "" {
		options.ResourceVersion, options.ResourceVersionMatch = formatRevision(revision), match
	}
	return options
}

// knownSince returns the newest snapshot that needs no request, and whether it is at a revision or later.
func (m *Mirror) knownSince(scope Scope, revision uint64) (Snapshot, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, kept := range slices.Backward(m.kept) {
		if kept.scope == scope && kept.Revision >= max(revision, m.revision) {
			return kept.Snapshot, true
		}
	}
	if m.revision < revision {
		return Snapshot{}, false
	}
	return Snapshot{Records: m.kinds[scope.Kind].records(scope, m.revision), Revision: m.revision}, true
}

// knownAt returns the snapshot at a revision, if it needs no request.
func (m *Mirror) knownAt(scope Scope, revision uint64) (Snapshot, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, kept := range m.kept {
		if kept.scope == scope && kept.Revision == revision {
			return kept.Snapshot, true
		}
	}
	log, floor := m.kinds[scope.Kind], m.listed
	if log != nil {
		floor = log.floorOf(scope)
	}
	if revision < floor || revision > m.revision {
		return Snapshot{}, false
	}
	return Snapshot{Records: log.records(scope, revision), Revision: revision}, true
}

func (m *Mirror) awaitMarker(ctx context.Context, scope Scope, written uint64) (Snapshot, error) {
	proofs.WithLabelValues("marker").Inc()
	return m.await(ctx, scope, written, func() bool { return false })
}

// awaitCensus waits for the mirror to agree with a census, or to pass it.
//
// Once the mirror has reached the newest release of the census, it holds every release that the census
// counted, as counted. It can then differ only by releases deleted since, which the count gives away.
func (m *Mirror) awaitCensus(ctx context.Context, scope Scope, c census) (Snapshot, error) {
	proofs.WithLabelValues("census").Inc()
	return m.await(ctx, scope, c.revision, func() bool {
		return m.revision >= c.newest && len(m.kinds[scope.Kind].within(scope)) == c.count
	})
}

// await returns a snapshot once the mirror has reached a revision, or sooner if sameContent, which is called
// under the lock, says that the scope is as it was at that revision.
func (m *Mirror) await(ctx context.Context, scope Scope, revision uint64, sameContent func() bool) (Snapshot, error) {
	for {
		m.mu.RLock()
		moved := m.moved
		if m.revision >= revision || sameContent() {
			snapshot := Snapshot{Records: m.kinds[scope.Kind].records(scope, m.revision), Revision: max(m.revision, revision)}
			m.mu.RUnlock()
			m.keep(ctx, scope, snapshot)
			return snapshot, nil
		}
		m.mu.RUnlock()
		select {
		case <-moved:
		case <-ctx.Done():
			return Snapshot{}, ctx.Err()
		}
	}
}

// keep keeps a large snapshot, unless the read that made it was interrupted.
func (m *Mirror) keep(ctx context.Context, scope Scope, snapshot Snapshot) {
	if len(snapshot.Records) <= smallScope {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	known := slices.ContainsFunc(m.kept, func(kept keptSnapshot) bool { return kept.scope == scope && kept.Revision == snapshot.Revision })
	if known || ctx.Err() != nil {
		return
	}
	now := time.Now()
	m.kept = append(m.kept, keptSnapshot{Snapshot: snapshot, scope: scope, made: now})
	m.forgetSnapshots(now)
}

func (m *Mirror) forgetSnapshots(now time.Time) {
	for len(m.kept) > maxKept || (len(m.kept) > 0 && now.Sub(m.kept[0].made) > keptFor) {
		m.kept = slices.Delete(m.kept, 0, 1)
	}
}
