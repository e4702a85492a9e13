//go:build long

package redis

import (
	"testing"

	"github.com/chandler-io/chandler/test/internal/redistest"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// Sentinels hear of a replica only from the master, and ask that every 10 s.
func TestAMasterThatIsLostAsSoonAsAllAreReadyIsReplaced(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) *redistest.Redis{
		"after the order": func(t *testing.T) *redistest.Redis { return order(t, 2) },
		"after a scale-up": func(t *testing.T) *redistest.Redis {
			r := order(t, 1)
			r.App.Edit(t, "{replicas: 2}")
			r.Pod("replica-1").WaitReady(t)
			return r
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t)
			release := r.Hold("replica-0")
			defer release()
			r.Pod("replica-0").Crash(t)
			r.Stop("replica-0")
			testenv.Eventually(t, r.On("replica-1", "set", "after", "1").Is("OK"))
		})
	}
}
