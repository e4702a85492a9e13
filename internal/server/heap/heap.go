// Package heap paces the garbage collector for a process whose heap is mostly long-lived cache.
package heap

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Between collections the heap may grow by headroom bytes, or by minPercent if that is more. Go's own
// rule, to double, collects a small heap all the time and holds a large one twice over.
const (
	headroom   = 28 << 20
	minPercent = 25
)

// Pace keeps to that rule until ctx ends. It does nothing if GOGC is set.
func Pace(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick, set := time.Tick(time.Second), 0; ; {
		metrics.Read(live)
		if want := percent(live[0].Value.Uint64()); want != set {
			debug.SetGCPercent(want)
			set = want
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

func percent(live uint64) int {
	// The floor keeps a heap that fills within one tick from running far ahead.
	return max(minPercent, int(100*headroom/max(live, headroom/2)))
}
