package mirror

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A kind's history holds the last minHistory events, and up to maxHistory if they are recent. The
// window is that of kube-apiserver's watch cache. historyBudget may take more away.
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

func (e *Event) namespace() string { return e.Subject().Release.Namespace }

// kindLog holds one kind's releases and their recent history, under the mirror's lock. A nil one is empty.
type kindLog struct {
	// sorted is in key order. Once it is shared with a list, the next change goes to a copy.
	sorted []*Record
	shared atomic.Bool

	// events are all those after revision floor, except that a namespace in floors has none up to the revision there.
	events []*Event
	floor  uint64
	floors map[string]uint64
	budget *historyBudget
	// subscriptions are by namespace, so that an event costs nothing for the watchers of other tenants.
	subscriptions map[string]map[*Subscription]struct{}
}

func newKindLog(floor uint64, budget *historyBudget) *kindLog {
	return &kindLog{floor: floor, floors: map[string]uint64{}, budget: budget, subscriptions: map[string]map[*Subscription]struct{}{}}
}

func (l *kindLog) find(key string) (int, bool) {
	return slices.BinarySearchFunc(l.sorted, key, func(r *Record, key string) int { return strings.Compare(r.Key, key) })
}

func (l *kindLog) get(key string) *Record {
	if l == nil {
		return nil
	}
	if i, found := l.find(key); found {
		return l.sorted[i]
	}
	return nil
}

func (l *kindLog) unshare() {
	if l.shared.Swap(false) {
		l.sorted = slices.Clone(l.sorted)
	}
}

func (l *kindLog) put(r *Record) {
	l.unshare()
	if i, found := l.find(r.Key); found {
		l.sorted[i] = r
	} else {
		l.sorted = slices.Insert(l.sorted, i, r)
	}
}

func (l *kindLog) remove(key string) {
	l.unshare()
	if i, found := l.find(key); found {
		l.sorted = slices.Delete(l.sorted, i, i+1)
	}
}

func (l *kindLog) append(e *Event) {
	if e.After != nil {
		l.put(e.After)
	} else {
		l.remove(e.Before.Key)
	}
	if e.Subject().kind() == "" {
		return // it is the marker, or some other release that is no application, and nobody asks for its past
	}
	if e.Before != nil {
		e.Before.outdate()
	}
	l.events = append(l.events, e)
	l.budget.charge(e)
	for s := range l.subscribers(e) {
		s.offer(e)
	}
	l.trim(e.seen)
}

// trim drops the events that are too many or too old.
func (l *kindLog) trim(now time.Time) {
	for len(l.events) > maxHistory || (len(l.events) > minHistory && now.Sub(l.events[0].seen) > historyWindow) {
		oldest := l.events[0]
		l.floor, l.events[0], l.events = oldest.Revision, nil, l.events[1:]
		l.release(oldest)
	}
	maps.DeleteFunc(l.floors, func(_ string, floor uint64) bool { return floor <= l.floor })
}

// evict drops an event that is the oldest of its namespace, and leaves other namespaces their history.
func (l *kindLog) evict(i int) {
	e := l.events[i]
	l.floors[e.namespace()], l.events = e.Revision, slices.Delete(l.events, i, i+1)
	l.release(e)
}

// release lets go of an event that has left history.
func (l *kindLog) release(e *Event) {
	l.budget.refund(e)
	for s := range l.subscribers(e) {
		s.endIfAwaiting(e)
	}
}

// floorOf returns the oldest revision from which on a scope's history is whole.
func (l *kindLog) floorOf(scope Scope) uint64 {
	floor := l.floor
	for namespace, revision := range l.floors {
		if scope.Namespace == "" || scope.Namespace == namespace {
			floor = max(floor, revision)
		}
	}
	return floor
}

// since returns the events after a revision.
func (l *kindLog) since(revision uint64) []*Event {
	first, _ := slices.BinarySearchFunc(l.events, revision+1, func(e *Event, r uint64) int { return cmp.Compare(e.Revision, r) })
	return l.events[first:]
}

// within returns what a scope holds now, as a part of sorted.
func (l *kindLog) within(scope Scope) []*Record {
	switch {
	case l == nil:
		return nil
	case scope.Namespace == "" && scope.Name == "":
		return l.sorted
	case scope.Namespace == "":
		return slices.DeleteFunc(slices.Clone(l.sorted), func(r *Record) bool { return !scope.holds(r) })
	}
	first, found := l.find(scope.Namespace + "/" + scope.Name)
	switch {
	case scope.Name == "":
		end, _ := l.find(scope.Namespace + "0") // "0" is the character after "/"
		return l.sorted[first:end]
	case found:
		return l.sorted[first : first+1]
	}
	return nil
}

// records returns, in key order, what a scope held at a revision that is not below its floor.
func (l *kindLog) records(scope Scope, revision uint64) []*Record {
	if l == nil {
		return nil
	}
	now, then := l.within(scope), map[string]*Record{}
	for _, e := range slices.Backward(l.since(revision)) {
		if scope.holds(e.Subject()) {
			then[e.Subject().Key] = e.Before
		}
	}
	if len(then) == 0 && len(now) == len(l.sorted) {
		l.shared.Store(true)
		return slices.Clip(now)
	}
	records := make([]*Record, 0, len(now))
	for _, r := range now {
		if _, changed := then[r.Key]; !changed {
			records = append(records, r)
		}
	}
	for _, r := range then {
		if r != nil {
			records = append(records, r)
		}
	}
	sortRecords(records)
	return records
}
