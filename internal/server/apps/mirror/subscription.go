package mirror

import (
	"context"
	"fmt"
	"iter"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Subscription queues the events of a scope for one watcher. It holds no event that history does not: one that
// falls further behind is ended, so watchers that do not read cost no memory.
type Subscription struct {
	// Ready receives when there may be something new to take.
	Ready chan struct{}

	mirror *Mirror
	log    *kindLog
	scope  Scope
	after  uint64

	mu    sync.Mutex
	queue []*Event
	ended bool
}

// Subscribe starts queueing the events after a revision, which may be one that the mirror has yet to
// reach. It fails with 410 if some of them are no longer known.
func (m *Mirror) Subscribe(ctx context.Context, scope Scope, after uint64) (*Subscription, error) {
	if err := m.refuseLostRevision(ctx, after); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	log := m.log(scope.Kind)
	if floor := log.floorOf(scope); after < floor {
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", after, floor))
	}
	s := &Subscription{Ready: make(chan struct{}, 1), mirror: m, log: log, scope: scope, after: after}
	for _, e := range log.since(after) {
		s.offer(e)
	}
	if log.subscriptions[scope.Namespace] == nil {
		log.subscriptions[scope.Namespace] = map[*Subscription]struct{}{}
	}
	log.subscriptions[scope.Namespace][s] = struct{}{}
	return s, nil
}

// refuseLostRevision refuses a revision that the cluster has not reached, as one from before etcd was restored.
// The client would wait for that number to come round again, and miss all changes until then.
func (m *Mirror) refuseLostRevision(ctx context.Context, revision uint64) error {
	if revision <= m.Revision() {
		return nil
	}
	current, err := m.source.revision(ctx)
	if err == nil && revision > current {
		return apierrors.NewResourceExpired(fmt.Sprintf("resource version %d is ahead of the cluster (%d); was etcd restored?", revision, current))
	}
	return err
}

// Next takes the oldest event, or returns nil if none is queued. Open is false once no more will come: the
// subscriber fell too far behind, or the mirror lost track.
//
// If it returns nil and is open, all events up to any value that Revision returned before the call have been taken.
func (s *Subscription) Next() (e *Event, open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) > 0 {
		e, s.queue[0], s.queue = s.queue[0], nil, s.queue[1:]
	}
	return e, !s.ended
}

// Open reports whether events may still come.
func (s *Subscription) Open() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.ended
}

// Peek is Next for the events of one release, and takes nothing.
func (s *Subscription) Peek(key string) (e *Event, open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.queue {
		if e.Subject().Key == key {
			return e, true
		}
	}
	return nil, !s.ended
}

// Close must be called when the subscriber is done.
func (s *Subscription) Close() {
	s.mirror.mu.Lock()
	defer s.mirror.mu.Unlock()
	peers := s.log.subscriptions[s.scope.Namespace]
	delete(peers, s)
	if len(peers) == 0 {
		delete(s.log.subscriptions, s.scope.Namespace)
	}
}

func (s *Subscription) offer(e *Event) {
	if e.Revision <= s.after || !s.scope.holds(e.Subject()) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended {
		s.queue = append(s.queue, e)
		s.signal()
	}
}

// endIfAwaiting ends the subscription if it has yet to take an event that leaves history.
func (s *Subscription) endIfAwaiting(e *Event) {
	s.mu.Lock()
	awaiting := len(s.queue) > 0 && s.queue[0].Revision <= e.Revision && s.scope.holds(e.Subject())
	s.mu.Unlock()
	if awaiting {
		s.CutOff()
	}
}

// CutOff ends the subscription of a watcher that does not keep up.
func (s *Subscription) CutOff() {
	if s.end() {
		watchersCutOff.Inc()
	}
}

func (s *Subscription) end() (wasOpen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	wasOpen = !s.ended
	s.queue, s.ended = nil, true
	s.signal()
	return wasOpen
}

func (s *Subscription) signal() {
	select {
	case s.Ready <- struct{}{}:
	default:
	}
}

// subscribers yields the subscriptions that reach into an event's namespace.
func (l *kindLog) subscribers(e *Event) iter.Seq[*Subscription] {
	return func(yield func(*Subscription) bool) {
		for _, namespace := range []string{"", e.namespace()} {
			for s := range l.subscriptions[namespace] {
				if !yield(s) {
					return
				}
			}
		}
	}
}

func (l *kindLog) endSubscriptions() {
	for _, subscriptions := range l.subscriptions {
		for s := range subscriptions {
			s.end()
		}
	}
}
