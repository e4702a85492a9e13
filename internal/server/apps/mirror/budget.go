package mirror

import "slices"

const (
	// maxHistoryBytes bounds the history of all kinds together, by the size of the releases' JSON.
	maxHistoryBytes = 32 << 20
	eventOverhead   = 256
)

// historyBudget counts the bytes of history that each namespace causes, under the mirror's lock.
type historyBudget struct {
	total       int
	byNamespace map[string]int
}

// cost is what history alone keeps alive of an event. Its After is in the mirror, or is a later event's Before.
func cost(e *Event) int {
	if e.Before == nil {
		return eventOverhead
	}
	return eventOverhead + e.Before.size
}

func (b *historyBudget) charge(e *Event) {
	if b.byNamespace == nil {
		b.byNamespace = map[string]int{}
	}
	b.total += cost(e)
	b.byNamespace[e.namespace()] += cost(e)
}

func (b *historyBudget) refund(e *Event) {
	b.total -= cost(e)
	b.byNamespace[e.namespace()] -= cost(e)
	if b.byNamespace[e.namespace()] == 0 {
		delete(b.byNamespace, e.namespace())
	}
}

// enforce drops the oldest events of the namespace that has the most, until history is within its bounds.
func (b *historyBudget) enforce(kinds map[string]*kindLog) {
	for b.total > maxHistoryBytes {
		heaviest := b.heaviest()
		var home *kindLog
		var oldest int
		for _, log := range kinds {
			i := slices.IndexFunc(log.events, func(e *Event) bool { return e.namespace() == heaviest })
			if i >= 0 && (home == nil || log.events[i].Revision < home.events[oldest].Revision) {
				home, oldest = log, i
			}
		}
		home.evict(oldest)
	}
}

func (b *historyBudget) heaviest() (namespace string) {
	most := 0
	for candidate, bytes := range b.byNamespace {
		if bytes > most {
			namespace, most = candidate, bytes
		}
	}
	return namespace
}
