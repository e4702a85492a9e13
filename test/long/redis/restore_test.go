//go:build long

package redis

import (
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/redistest"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// addKeys gives the master keys of a kilobyte each.
func addKeys(r *redistest.Redis, count string) {
	r.Want("OK", r.Master(), "eval", `for i = 1, ARGV[1] do redis.call('set', 'key' .. i, string.rep('x', 1000) .. i) end return 'OK'`, "0", count)
}

// start returns a function that waits for the command's end, and gives what it said.
func start(t *testing.T, command testenv.Cmd) (wait func() (string, error)) {
	t.Helper()
	var said strings.Builder
	cmd := command.Exec(t.Context())
	cmd.Stderr = &said
	metered.Must(t, cmd.Start())
	return func() (string, error) {
		err := cmd.Wait()
		return said.String(), err
	}
}

// slowDump returns a dump of 2,000 keys, and leaves one other key in their place. Each key takes the master this many microseconds to load.
func slowDump(t *testing.T, r *redistest.Redis, delay string) string {
	t.Helper()
	addKeys(r, "2000")
	dump := r.Dump("replica-0").OK(t)
	r.Want("OK", "replica-0", "flushall")
	r.Want("OK", "replica-0", "set", "earlier", "1")
	r.Want("OK", "replica-0", "config", "set", "key-load-delay", delay, "loading-process-events-interval-bytes", "1024")
	r.WaitReplicasKnown()
	return dump
}

func TestADumpMovesBetweenApplications(t *testing.T) {
	t.Parallel()
	from, to := order(t, 3), order(t, 1)
	master := from.FailOver()
	content := from.Fill()
	from.Want("lib", master, "function", "load", "#!lua name=lib\nredis.register_function('one', function() return 1 end)")

	to.Restore("replica-0", from.Dump("replica-0").OK(t)).OK(t)
	to.WantContent(content)
	to.Want("1", "replica-0", "fcall", "one", "0")
	to.WantOnlyPassword(from.Password)

	t.Log("and back, where it outlasts a crash of every server")
	from.Want("OK", master, "flushall")
	from.Restore("replica-0", to.Dump("replica-0").OK(t)).OK(t)
	for _, server := range from.Servers {
		if restarts := from.Pod(server).Get(t).Status.ContainerStatuses[0].RestartCount; restarts > 0 {
			t.Errorf("%s has restarted", server)
		}
		from.Pod(server).Crash(t)
	}
	from.Want("OK", from.Master(), "set", "up", "1")
	from.WaitEverywhere("1", "get", "up")
	from.Want("1", from.Master(), "del", "up")
	from.WaitEverywhere("0", "exists", "up")
	from.WantContent(content)
}

func TestAFullServerIsRestoredButNotIntoASmallerOne(t *testing.T) {
	t.Parallel()
	r := order(t, 1)
	addKeys(r, "140000")
	dump := r.Dump("replica-0").OK(t)
	r.Want("OK", "replica-0", "flushall")
	r.Restore("replica-0", dump).OK(t)
	r.Want("140000", "replica-0", "dbsize")

	r.Want("OK", "replica-0", "flushall")
	r.App.Edit(t, "{resources: {memory: 128Mi}}")
	r.WaitReady()
	metered.Must(t, testenv.Lacking(r.Restore("replica-0", dump).Fails(t), "raise resources.memory"))
	r.Want("0", "replica-0", "dbsize")
}

func TestADumpFailsIfTheServerCannotSave(t *testing.T) {
	t.Parallel()
	r := order(t, 1)
	r.Fill()
	r.Want("OK", "replica-0", "save") // an earlier file, which must not pass for the dump
	r.Want("OK", "replica-0", "config", "set", "rdb-key-save-delay", "60000000")
	wait := start(t, r.Dump("replica-0"))
	testenv.Eventually(t, r.On("replica-0", "info", "persistence").Holds("rdb_bgsave_in_progress:1"))
	r.Want("OK", "replica-0", "flushall") // ends the process that saves
	if said, err := wait(); err == nil || !strings.Contains(said, "could not save") {
		t.Errorf("the dump ended with %v: %s", err, said)
	}
}

func TestASlowRestoreStartsNoFailover(t *testing.T) {
	t.Parallel()
	r := order(t, 2)
	r.Restore("replica-1", slowDump(t, r, "20000")).OK(t)
	for _, server := range r.Servers {
		r.Want("2000", server, "dbsize")
	}
	if master := r.Master(); master != "replica-0" {
		t.Errorf("the master is now %s", master)
	}
	r.Want("2000", r.FailOver(), "dbsize")
}

func TestARestoreThatIsCutShort(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cut func(*testing.T, *redistest.Redis)
		// keys is how many remain.
		keys string
	}{
		"by a crash of the master": {func(t *testing.T, r *redistest.Redis) { r.Pod("replica-0").Crash(t) }, "1"},
		"by a crash of its pod":    {func(t *testing.T, r *redistest.Redis) { r.Pod("replica-1").Crash(t) }, "2000"},
		"by a failover": {func(t *testing.T, r *redistest.Redis) {
			r.Want("OK", "replica-1", "config", "set", "replica-priority", "100")
			testenv.Eventually(t, r.On("sentinel-0", "sentinel", "failover", "mymaster").Is("OK"))
		}, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := order(t, 2)
			wait := start(t, r.Restore("replica-1", slowDump(t, r, "10000")))
			testenv.Eventually(t, r.On("replica-0", "info", "persistence").Holds("\nloading:1"))
			c.cut(t, r)
			if said, err := wait(); err == nil {
				t.Fatalf("it reported success: %s", said)
			}

			t.Log("the servers come to hold one whole copy, and take writes")
			r.Want("OK", r.Master(), "-n", "1", "set", "after", "1")
			r.WaitEverywhere("1", "-n", "1", "get", "after")
			r.WaitEverywhere(c.keys, "dbsize")
		})
	}
}
