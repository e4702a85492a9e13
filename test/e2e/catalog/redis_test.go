package catalog

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/chandler-io/chandler/internal/testenv"
	"github.com/chandler-io/chandler/internal/testenv/apps"
	"github.com/chandler-io/chandler/internal/testenv/need"
)

// redis is a Redis whose pods run on real servers.
type redis struct {
	*node
	cli                string
	secret             map[string]string
	servers, sentinels []*pod
}

// startAll starts the servers before the sentinels, for which they have to wait.
func (r *redis) startAll() {
	r.servers = []*pod{r.start("replica-0"), r.start("replica-1")}
	r.sentinels = []*pod{r.start("sentinel-0"), r.start("sentinel-1"), r.start("sentinel-2")}
	for _, p := range append(r.servers, r.sentinels...) {
		p.waitReady()
	}
}

func (r *redis) ask(address, port, password string, args ...string) func() (string, error) {
	return func() (string, error) {
		cmd := exec.CommandContext(r.t.Context(), r.cli, append([]string{"--raw", "-h", address, "-p", r.port(port)}, args...)...)
		cmd.Env = []string{"REDISCLI_AUTH=" + password}
		return output(cmd)
	}
}

func (r *redis) onServer(i int, args ...string) func() (string, error) {
	return r.ask(r.address(r.servers[i].spec.Name), "6379", r.secret["password"], args...)
}

func (r *redis) onSentinel(address string, command string) func() (string, error) {
	return r.ask(address, r.secret["sentinel-port"], r.secret["password"], "sentinel", command, r.secret["master-name"])
}

// waitMaster waits until the sentinel in the Secret, and the others, name a server.
func (r *redis) waitMaster(i int) {
	r.t.Helper()
	want := r.address(r.servers[i].spec.Name) + "\n" + r.port("6379")
	testenv.Eventually(r.t, is(want, r.onSentinel(r.resolve(r.secret["sentinel-host"]), "get-master-addr-by-name")))
	for _, sentinel := range r.sentinels {
		testenv.Eventually(r.t, is(want, r.onSentinel(r.address(sentinel.spec.Name), "get-master-addr-by-name")))
	}
}

// waitFailoverPossible waits until each sentinel has seen a replica in step with the master.
func (r *redis) waitFailoverPossible() {
	r.t.Helper()
	for _, sentinel := range r.sentinels {
		testenv.Eventually(r.t, func() error {
			if out, err := r.onSentinel(r.address(sentinel.spec.Name), "replicas")(); !strings.Contains(out, "master-link-status\nok") {
				return fmt.Errorf("no replica is known: %s (%w)", out, err)
			}
			return nil
		})
	}
}

// startRedis runs a new Redis whose two servers hold the key a.
func startRedis(t *testing.T) *redis {
	server, cli := need.Program(t, "redis-server"), need.Program(t, "redis-cli")
	app := apps.Order(t, env, "Redis", env.Namespace(t), "cache", "{}").WaitReady(t)
	r := &redis{node: newNode(t, app, server, syscall.SIGKILL), cli: cli, secret: credentials(t, app)}
	r.startAll()
	r.waitMaster(0)
	r.must(is("OK", r.onServer(0, "set", "a", "1"))())
	testenv.Eventually(t, is("1", r.onServer(1, "get", "a")))
	return r
}

func TestRedisFailsOver(t *testing.T) {
	t.Parallel()
	r := startRedis(t)
	for port, p := range map[string]*pod{"6379": r.servers[0], "26379": r.sentinels[0]} {
		if out, _ := r.ask(r.address(p.spec.Name), port, "wrong", "ping")(); !strings.Contains(out, "NOAUTH") {
			t.Errorf("%s answers %q to a wrong password", p.spec.Name, out)
		}
	}

	t.Log("the master is killed, the replica takes over, and the old master returns as a replica")
	r.waitFailoverPossible()
	r.servers[0].stop()
	r.waitMaster(1)
	r.must(is("OK", r.onServer(1, "set", "b", "2"))())

	t.Log("after everything restarts, the master is still the server with the newest data")
	for _, p := range append(r.servers, r.sentinels...) {
		p.stop()
	}
	r.startAll()
	r.waitMaster(1)
	testenv.Eventually(t, is("1\n2", r.onServer(0, "mget", "a", "b")))

	t.Log("a master that returns at once with an empty volume does not empty its replica")
	r.waitFailoverPossible()
	r.servers[1].stop()
	r.servers[1].loseVolume()
	r.servers[1] = r.start("replica-1")
	r.waitMaster(0)
	testenv.Eventually(t, is("1\n2", r.onServer(1, "mget", "a", "b")))
}

// loseMaster stops every pod, and starts all but the replica again, the master with an empty volume.
func (r *redis) loseMaster() {
	r.waitFailoverPossible()
	for _, p := range append(r.sentinels, r.servers...) {
		p.stop()
	}
	r.servers[0].loseVolume()
	r.sentinels = []*pod{r.start("sentinel-0"), r.start("sentinel-1"), r.start("sentinel-2")}
	r.servers[0] = r.start("replica-0")
	r.waitLog("replica-0", "this volume is empty")
}

func TestEmptyRedisMasterWaitsForASilentReplica(t *testing.T) {
	t.Parallel()
	t.Run("that returns with data", func(t *testing.T) {
		t.Parallel()
		r := startRedis(t)
		r.loseMaster()
		r.servers[1] = r.start("replica-1")
		r.waitMaster(1)
		testenv.Eventually(t, is("1", r.onServer(0, "get", "a")))
	})
	t.Run("that returns empty", func(t *testing.T) {
		t.Parallel()
		r := startRedis(t)
		r.loseMaster()
		r.servers[1].loseVolume()
		r.servers[1] = r.start("replica-1")
		r.servers[0].waitReady()
	})
	t.Run("until it is scaled away", func(t *testing.T) {
		t.Parallel()
		r := startRedis(t)
		r.loseMaster()
		r.app.Edit(t, "{replicas: 1}").WaitReady(t)
		r.servers[0].mount()
		r.servers[0].waitReady()
	})
}
