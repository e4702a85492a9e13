package mirror

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

const (
	// In a scope of up to smallScope releases, a census costs about as much as trying to avoid one.
	smallScope = 64
	maxProofs  = 16
	proofLife  = time.Minute
)

// Snapshot is exactly what a scope held at a revision, in key order. Callers must not change it.
type Snapshot struct {
	Records  []*Record
	Revision uint64
}

// proof is a snapshot that is known to be right, kept for other lists and for its own later pages.
type proof struct {
	Snapshot
	scope Scope
	made  time.Time
}

// Current returns a snapshot that holds every write that the host had acknowledged when it was called.
//
// The host's revision counts writes to all resources, and tells a watch of HelmReleases about it only
// once a minute. So the mirror is nearly always behind in number while right in content. A census, the
// host's list of metadata, settles which it is.
func (m *Mirror) Current(ctx context.Context, scope Scope) (Snapshot, error) {
	m.mu.RLock()
	small := m.kinds[scope.Kind].count(scope) <= smallScope
	m.mu.RUnlock()
	if small {
		return m.prove(ctx, scope, m.options(scope, 0, ""))
	}
	revision, err := m.Host.revision(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	return m.NotOlderThan(ctx, scope, revision)
}

// NotOlderThan returns a snapshot at a revision or later. Zero takes the mirror as it is.
func (m *Mirror) NotOlderThan(ctx context.Context, scope Scope, revision uint64) (Snapshot, error) {
	if snapshot, ok := m.known(scope, revision, false); ok {
		return snapshot, nil
	}
	// Lists that come together share a census: the one in front mostly proves what the others need.
	done, err := m.fences.Take(ctx, scope)
	if err != nil {
		return Snapshot{}, err
	}
	defer done()
	if snapshot, ok := m.known(scope, revision, false); ok {
		return snapshot, nil
	}
	return m.prove(ctx, scope, m.options(scope, revision, metav1.ResourceVersionMatchNotOlderThan))
}

// Exact returns the snapshot at a revision, or the host's error if it no longer has that one either.
func (m *Mirror) Exact(ctx context.Context, scope Scope, revision uint64) (Snapshot, error) {
	if snapshot, ok := m.known(scope, revision, true); ok {
		return snapshot, nil
	}
	options := m.options(scope, revision, metav1.ResourceVersionMatchExact)
	m.mu.RLock()
	behind := m.revision < revision
	m.mu.RUnlock()
	if behind {
		if snapshot, err := m.prove(ctx, scope, options); err != nil || snapshot.Revision == revision {
			return snapshot, err
		}
		if snapshot, ok := m.known(scope, revision, true); ok {
			return snapshot, nil
		}
	}
	snapshot, err := m.list(ctx, scope.Namespace, options)
	if err == nil {
		m.keep(scope, snapshot)
	}
	return snapshot, err
}

func (m *Mirror) options(scope Scope, revision uint64, match metav1.ResourceVersionMatch) metav1.ListOptions {
	options := metav1.ListOptions{LabelSelector: appsv1.GroupLabel + "=" + m.group + "," + appsv1.KindLabel + "=" + scope.Kind}
	if scope.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", scope.Name).String()
	}
	if match != "" {
		options.ResourceVersion, options.ResourceVersionMatch = formatRevision(revision), match
	}
	return options
}

// known returns a snapshot if one can be had without asking the host.
func (m *Mirror) known(scope Scope, revision uint64, exact bool) (Snapshot, bool) {
	m.mu.RLock()
	for _, p := range slices.Backward(m.proven) {
		if p.scope == scope && (p.Revision == revision || !exact && p.Revision > revision) && (exact || p.Revision >= m.revision) {
			m.mu.RUnlock()
			return p.Snapshot, true
		}
	}
	log, floor := m.kinds[scope.Kind], m.listed
	if log != nil {
		floor = log.floor
	}
	if revision > m.revision || exact && revision < floor {
		m.mu.RUnlock()
		return Snapshot{}, false
	}
	if !exact {
		revision = m.revision
	}
	records := log.records(scope, revision)
	m.mu.RUnlock()
	sortRecords(records)
	snapshot := Snapshot{Records: records, Revision: revision}
	if exact { // it is for a page, and more will follow
		m.keep(scope, snapshot)
	}
	return snapshot, true
}

// prove takes a census and waits for the mirror to agree with it, or to pass it.
//
// Once the mirror has reached the newest release of the census, it holds every release that the census
// counted, as counted. It can then differ only by releases deleted since, which the count gives away.
func (m *Mirror) prove(ctx context.Context, scope Scope, options metav1.ListOptions) (Snapshot, error) {
	c, err := m.census(ctx, scope.Namespace, options)
	if err != nil {
		return Snapshot{}, err
	}
	for {
		m.mu.RLock()
		log, moved := m.kinds[scope.Kind], m.moved
		if m.revision >= c.revision || m.revision >= c.newest && log.count(scope) == c.count {
			snapshot := Snapshot{Records: log.records(scope, m.revision), Revision: max(m.revision, c.revision)}
			m.mu.RUnlock()
			sortRecords(snapshot.Records)
			m.keep(scope, snapshot)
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

func (m *Mirror) keep(scope Scope, snapshot Snapshot) {
	if len(snapshot.Records) <= smallScope {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	m.proven = append(m.proven, proof{Snapshot: snapshot, scope: scope, made: now})
	m.forgetProofs(now)
}

func (m *Mirror) forgetProofs(now time.Time) {
	for len(m.proven) > maxProofs || len(m.proven) > 0 && now.Sub(m.proven[0].made) > proofLife {
		m.proven = slices.Delete(m.proven, 0, 1)
	}
}
