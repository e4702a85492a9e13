package mirror

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// A kind's history holds the last minHistory events, and up to maxHistory if they are recent. The
// window is that of the host's watch cache.
const (
	minHistory, maxHistory = 100, 4096
	historyWindow          = 75 * time.Second
)

// Event is one change of a release. Before is nil for a new one, and After for one that has gone.
type Event struct {
	Revision      uint64
	Before, After *Record

	seen     time.Time
	lastOnce sync.Once
	last     *Record
}

// Last returns the release as it was before the event, under the event's revision: what a watcher is
// sent when an object leaves its view.
func (e *Event) Last() *Record {
	e.lastOnce.Do(func() { e.last = e.Before.at(e.Revision) })
	return e.last
}

// Subject returns a record of the release that changed.
func (e *Event) Subject() *Record { return cmp.Or(e.After, e.Before) }

// kindLog holds one kind's releases and their recent history, under the mirror's lock. A nil one is empty.
type kindLog struct {
	namespaces map[string]map[string]*Record
	// events are all those after revision floor.
	events []*Event
	floor  uint64
	// subscriptions are by namespace, so that an event costs nothing for the watchers of other tenants.
	subscriptions map[string]map[*Subscription]struct{}
}

func newKindLog(floor uint64) *kindLog {
	return &kindLog{namespaces: map[string]map[string]*Record{}, subscriptions: map[string]map[*Subscription]struct{}{}, floor: floor}
}

func (l *kindLog) get(namespace, name string) *Record {
	if l == nil {
		return nil
	}
	return l.namespaces[namespace][name]
}

func (l *kindLog) put(r *Record) {
	if l.namespaces[r.Release.Namespace] == nil {
		l.namespaces[r.Release.Namespace] = map[string]*Record{}
	}
	l.namespaces[r.Release.Namespace][r.Release.Name] = r
}

func (l *kindLog) append(e *Event) {
	hr := e.Subject().Release
	if e.After != nil {
		l.put(e.After)
	} else if delete(l.namespaces[hr.Namespace], hr.Name); len(l.namespaces[hr.Namespace]) == 0 {
		delete(l.namespaces, hr.Namespace)
	}
	l.events = append(l.events, e)
	l.trim(e.seen)
	for _, namespace := range []string{"", hr.Namespace} {
		for s := range l.subscriptions[namespace] {
			s.offer(e)
		}
	}
}

func (l *kindLog) trim(now time.Time) {
	for len(l.events) > maxHistory || len(l.events) > minHistory && now.Sub(l.events[0].seen) > historyWindow {
		l.floor, l.events[0] = l.events[0].Revision, nil
		l.events = l.events[1:]
	}
}

// since returns the events after a revision.
func (l *kindLog) since(revision uint64) []*Event {
	if l == nil {
		return nil
	}
	first, _ := slices.BinarySearchFunc(l.events, revision+1, func(e *Event, r uint64) int { return cmp.Compare(e.Revision, r) })
	return l.events[first:]
}

// within returns the namespaces' maps that a scope reaches into.
func (l *kindLog) within(scope Scope) []map[string]*Record {
	switch {
	case l == nil:
		return nil
	case scope.Namespace == "":
		return slices.Collect(maps.Values(l.namespaces))
	}
	return []map[string]*Record{l.namespaces[scope.Namespace]}
}

func (l *kindLog) count(scope Scope) (n int) {
	for _, names := range l.within(scope) {
		if scope.Name == "" {
			n += len(names)
		} else if names[scope.Name] != nil {
			n++
		}
	}
	return n
}

// records returns, unsorted, what a scope held at a revision that is not below the floor.
func (l *kindLog) records(scope Scope, revision uint64) []*Record {
	records := make([]*Record, 0, l.count(scope))
	changed := map[string]bool{}
	for _, e := range l.since(revision) {
		if subject := e.Subject(); scope.holds(subject) && !changed[subject.Key] {
			changed[subject.Key] = true
			if e.Before != nil {
				records = append(records, e.Before)
			}
		}
	}
	for _, names := range l.within(scope) {
		for _, r := range names {
			if scope.holds(r) && !changed[r.Key] {
				records = append(records, r)
			}
		}
	}
	return records
}

func (l *kindLog) endSubscriptions() {
	for _, subscriptions := range l.subscriptions {
		for s := range subscriptions {
			s.end()
		}
	}
}
