package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

const (
	// Each watch asks to last between one and two times minWatch, and is given up overdue later.
	minWatch, overdue = 5 * time.Minute, 30 * time.Second
	// A watch that has stayed open for settled counts as working.
	settled = time.Second
	// The wait before another try grows with the length of the failure.
	minRetry, maxRetry = 100 * time.Millisecond, 4 * time.Second
	// unreadyAfter is how long the watch may fail before the replica asks for no more requests.
	unreadyAfter = 20 * time.Second
)

var (
	errEndedEarly = errors.New("the watch ended before its time")
	errRestored   = errors.New("the cluster's history is not the one that the mirror followed; was etcd restored?")
)

// selector matches the marker as well as applications' releases.
func (m *Mirror) selector() string { return appsv1.GroupLabel + "=" + m.group }

// follow watches until ctx ends. After each interruption it checks the mirror before it goes on.
func (m *Mirror) follow(ctx, trusted context.Context) {
	for ; ; trusted = m.trust(ctx) {
		var err error
		for err == nil {
			err = m.watchOnce(trusted)
		}
		err = cmp.Or(context.Cause(trusted), err)
		m.interrupt(err)
		for cause := err; err != nil; err = m.catchUp(ctx, cause) {
			if ctx.Err() != nil || !pause(ctx, m.noteFailure(err)) {
				return
			}
		}
	}
}

// watchOnce applies the events of one watch. It returns nil if the watch lasted as long as it asked to.
func (m *Mirror) watchOnce(ctx context.Context) error {
	length := (minWatch + rand.N(minWatch)).Truncate(time.Second)
	due := time.Now().Add(length)
	ctx, cancel := context.WithDeadline(ctx, due.Add(overdue))
	defer cancel()
	stream, err := m.source.watch(ctx, metav1.ListOptions{
		LabelSelector: m.selector(), ResourceVersion: formatRevision(m.Revision()), TimeoutSeconds: new(int64(length.Seconds())),
	})
	if err != nil {
		return err
	}
	defer stream.Close()
	defer time.AfterFunc(settled, m.noteWorking).Stop()
	for {
		kind, record, err := stream.next()
		switch {
		case err == nil:
			m.apply(kind, record)
		case !errors.Is(err, io.EOF):
			return err
		case time.Until(due) > time.Second:
			return errEndedEarly
		default:
			return nil
		}
	}
}

// catchUp makes sure that a watch from the mirror's revision will continue what the mirror holds.
func (m *Mirror) catchUp(ctx context.Context, cause error) error {
	if isExpired(cause) {
		return m.relist(ctx, relistExpired)
	}
	err := cause
	if !errors.Is(cause, errRestored) {
		err = m.compare(ctx)
	}
	switch {
	case isExpired(err):
		return m.relist(ctx, relistExpired)
	case errors.Is(err, errRestored):
		return m.relist(ctx, relistRestored)
	}
	return err
}

// compare returns errRestored unless the cluster held, at the mirror's revision, what the mirror holds.
// Revisions alone would not tell: a restored etcd hands out the same numbers again.
func (m *Mirror) compare(ctx context.Context) error {
	m.mu.RLock()
	own := census{revision: m.revision}
	for _, log := range m.kinds {
		for _, record := range log.sorted {
			own.include(record.Revision)
		}
	}
	m.mu.RUnlock()
	current, err := m.source.revision(ctx)
	if err != nil {
		return err
	}
	if current < own.revision {
		return errRestored
	}
	theirs, err := m.source.census(ctx, "", metav1.ListOptions{
		LabelSelector: m.selector(), ResourceVersion: formatRevision(own.revision), ResourceVersionMatch: metav1.ResourceVersionMatchExact,
	})
	if err == nil && theirs.fingerprint != own.fingerprint {
		return errRestored
	}
	return err
}

func isExpired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

// relist replaces the mirror's content. What happened in between is unknown, so all subscriptions end.
func (m *Mirror) relist(ctx context.Context, reason relistReason) error {
	snapshot, err := m.source.list(ctx, "", metav1.ListOptions{LabelSelector: m.selector()})
	if err != nil {
		return err
	}
	klog.InfoS("Listed all HelmReleases", "reason", reason, "count", len(snapshot.Records))
	relists.WithLabelValues(string(reason)).Inc()
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.kinds
	m.kinds, m.budget, m.listed, m.kept = map[string]*kindLog{}, &historyBudget{}, snapshot.Revision, nil
	for _, record := range snapshot.Records {
		// An unchanged record keeps what was derived from it.
		if known := old[record.kind()].get(record.Key); known != nil && known.digest == record.digest {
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
		m.forgetSnapshots(now)
		m.advance(max(m.revision, record.Revision))
		return
	}
	home := m.log(record.kind())
	// A release whose kind label changes leaves one kind and joins another.
	for _, log := range m.kinds {
		before := log.get(record.Key)
		if log == home && kind != watch.Deleted {
			log.append(&Event{Revision: record.Revision, Before: before, After: record, seen: now})
		} else if before != nil {
			log.append(&Event{Revision: record.Revision, Before: before, seen: now})
		}
	}
	m.budget.enforce(m.kinds)
	m.advance(record.Revision)
}

// advance wakes all who wait for the mirror. The caller holds the write lock.
func (m *Mirror) advance(revision uint64) {
	m.revision = revision
	close(m.moved)
	m.moved = make(chan struct{})
	m.measure()
}

func (m *Mirror) trust(ctx context.Context) context.Context {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.trusted, m.distrust = context.WithCancelCause(ctx)
	m.advance(m.revision)
	return m.trusted
}

// interrupt ends the watch, and has all reads that must be current start again once the mirror is checked.
func (m *Mirror) interrupt(cause error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	m.distrust(cause)
}

// noteFailure returns how long to wait before the next try.
func (m *Mirror) noteFailure(err error) time.Duration {
	klog.ErrorS(err, "Cannot follow HelmReleases; trying again")
	watchFailures.Inc()
	watching.Set(0)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failure = err
	if m.failingSince.IsZero() {
		m.failingSince = time.Now()
	}
	return wait.Jitter(min(minRetry+time.Since(m.failingSince)/4, maxRetry), 0.25)
}

func (m *Mirror) noteWorking() {
	watching.Set(1)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failingSince = time.Time{}
}

// Ready returns an error once the watch has been failing for so long that another replica should serve.
func (m *Mirror) Ready() error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.failingSince.IsZero() || time.Since(m.failingSince) < unreadyAfter {
		return nil
	}
	return fmt.Errorf("the watch of HelmReleases has been failing for %s: %w", time.Since(m.failingSince).Round(time.Second), m.failure)
}
