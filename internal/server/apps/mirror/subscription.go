package mirror

import (
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// maxBacklog is how far a subscriber may fall behind before it is cut off.
const maxBacklog = 2 * maxHistory

// Subscription queues the events of a scope for one watcher.
type Subscription struct {
	// Ready receives when there is something to take.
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
func (m *Mirror) Subscribe(scope Scope, after uint64) (*Subscription, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	log := m.log(scope.Kind)
	if after < log.floor {
		return nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", after, log.floor))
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

// Revision returns the last revision that the mirror has reached.
func (m *Mirror) Revision() uint64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.revision
}

// Take empties the queue. Open is false once no more events will come: the subscriber fell too far
// behind, or the mirror lost track.
//
// While it is open, the events taken include all up to any value that Revision returned before the call.
func (s *Subscription) Take() (events []*Event, open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if events, s.queue = s.queue, nil; s.ended {
		s.signal() // so that no later wait on Ready can hang
	}
	return events, !s.ended
}

// Close must be called when the subscriber is done.
func (s *Subscription) Close() {
	s.mirror.mu.Lock()
	defer s.mirror.mu.Unlock()
	peers := s.log.subscriptions[s.scope.Namespace]
	if delete(peers, s); len(peers) == 0 {
		delete(s.log.subscriptions, s.scope.Namespace)
	}
}

func (s *Subscription) offer(e *Event) {
	if e.Revision <= s.after || !s.scope.holds(e.Subject()) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) >= maxBacklog {
		s.queue, s.ended = nil, true
	}
	if !s.ended {
		s.queue = append(s.queue, e)
	}
	s.signal()
}

func (s *Subscription) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	s.signal()
}

func (s *Subscription) signal() {
	select {
	case s.Ready <- struct{}{}:
	default:
	}
}
