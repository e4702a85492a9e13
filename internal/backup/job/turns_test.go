package job

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

func TestANamespaceWithManyJobsDelaysAnotherByOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, finish := NewTurns(1), make(chan struct{})
		var order []string
		var all sync.WaitGroup
		for _, namespace := range []string{"greedy", "greedy", "greedy", "modest"} {
			all.Go(func() {
				_ = turns.Do(t.Context(), namespace, func() error {
					<-finish
					order = append(order, namespace)
					return nil
				})
			})
			synctest.Wait()
		}
		close(finish)
		all.Wait()
		if want := []string{"greedy", "modest", "greedy", "greedy"}; !slices.Equal(order, want) || len(turns.lines) != 0 {
			t.Errorf("the order is %v, and %d lines are left", order, len(turns.lines))
		}
	})
}
