package heap

import (
	"runtime"
	"testing"
	"time"
)

func TestPercent(t *testing.T) {
	for live, want := range map[uint64]int{0: 200, 28 << 20: 100, 100 << 20: 28, 4 << 30: 25} {
		if got := percent(live); got != want {
			t.Errorf("with %d bytes live: %d%%, want %d%%", live, got, want)
		}
	}
}

func TestEachCollectionIsNoticed(t *testing.T) {
	for range 3 {
		next := nextCollection()
		runtime.GC()
		select {
		case <-next:
		case <-time.After(time.Minute):
			t.Fatal("a collection was not noticed")
		}
	}
}
