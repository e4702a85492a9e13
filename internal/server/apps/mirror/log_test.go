package mirror

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// A log must give back, for any scope and any revision that it has not dropped, exactly what it held then,
// and must never change what it has given.
func TestHistoryMatchesCopies(t *testing.T) {
	// Each of these names starts as another does, and sorts on either side of its slash.
	namespaces := []string{"ns", "ns-a", "ns0"}
	for seed := range uint64(10) {
		random, budget, now := rand.New(rand.NewPCG(seed, 0)), &historyBudget{}, time.Unix(0, 0)
		log, copies, given := newKindLog(0, budget), []map[string]*Record{{}}, [][]*Record{nil}
		for revision := uint64(1); revision <= 3*minHistory; revision++ {
			namespace := random.IntN(len(namespaces))
			record := recordAt("Cache", fmt.Sprint(namespaces[namespace], "/", random.IntN(6)), revision, namespace*int(seed)<<17)
			now = now.Add(time.Second)
			event, held := &Event{Revision: revision, Before: log.get(record.Key), After: record, seen: now}, maps.Clone(copies[revision-1])
			held[record.Key] = record
			if event.Before != nil && random.IntN(3) == 0 {
				event.After = nil
				delete(held, record.Key)
			}
			log.append(event)
			budget.enforce(map[string]*kindLog{"Cache": log})
			copies, given = append(copies, held), append(given, log.records(Scope{}, revision))
		}
		total := 0
		for _, e := range log.events {
			total += cost(e)
		}
		if total != budget.total || total > maxHistoryBytes || (seed == 0 && log.floor != 2*minHistory) || (seed == 9 && len(log.floors) == 0) {
			t.Fatalf("seed %d: history has %d bytes, counted as %d, after revisions %d and %v", seed, total, budget.total, log.floor, log.floors)
		}
		for revision, held := range copies {
			all := slices.Collect(maps.Values(held))
			sortRecords(all)
			if !slices.Equal(given[revision], all) {
				t.Fatalf("seed %d: what was given at revision %d has changed", seed, revision)
			}
			for _, scope := range []Scope{{}, {Namespace: "ns"}, {Namespace: "ns0"}, {Namespace: "ns-a", Name: "3"}, {Name: "3"}} {
				want := slices.DeleteFunc(slices.Clone(all), func(r *Record) bool { return !scope.holds(r) })
				if uint64(revision) >= log.floorOf(scope) && !slices.Equal(log.records(scope, uint64(revision)), want) {
					t.Fatalf("seed %d: %+v at revision %d is not as it was", seed, scope, revision)
				}
			}
		}
	}
}
