// Package sandbox measures the sandbox's two promises of time.
package sandbox

import (
	"syscall"
	"testing"
	"time"

	"github.com/chandler-io/chandler/internal/testenv"
)

// BenchmarkSandbox reports how long a sandbox whose programs are built takes to be ready, in a new
// directory and in a used one; how long it takes to stop; and the slowest restart of a component.
func BenchmarkSandbox(b *testing.B) {
	timed := func(unit string, f func()) {
		start := time.Now()
		f()
		b.ReportMetric(time.Since(start).Seconds(), unit)
	}
	for b.Loop() {
		options := testenv.Options{Dir: b.TempDir()}
		env := testenv.Start(b, testenv.Options{}) // builds whatever is missing
		_ = env.Signal(syscall.SIGKILL)
		timed("s/first-start", func() { env = testenv.Start(b, options) })
		timed("s/stop", func() {
			if err := env.Signal(syscall.SIGINT); err != nil {
				b.Fatal(err)
			}
		})
		timed("s/later-start", func() { env = testenv.Start(b, options) })
		var slowest time.Duration
		for _, name := range []string{"flux", "flux", "server", "controller", "kube-apiserver"} {
			start := time.Now()
			env.Kill(b, name)
			slowest = max(slowest, time.Since(start))
		}
		b.ReportMetric(slowest.Seconds(), "s/restart")
	}
}
