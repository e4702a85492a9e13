package apps

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// reportHeap reports what the server holds after a collection. If CHANDLER_PROFILES names a directory, it
// writes the heap's profile there.
func reportHeap(b *testing.B, env *testenv.Env, name string) {
	profile := env.Inspect(b, "server", "/debug/pprof/heap?gc=1")
	if dir := os.Getenv("CHANDLER_PROFILES"); dir != "" {
		kinds.Check(b, os.WriteFile(filepath.Join(dir, name+".prof"), []byte(profile), 0o644))
	}
	b.ReportMetric(env.Metric(b, "server", "go_gc_heap_live_bytes")/(1<<20), "server-live-heap-MiB")
}
