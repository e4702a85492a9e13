package catalog

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/chandler-io/chandler/internal/testenv"
	"github.com/chandler-io/chandler/internal/testenv/apps"
	"github.com/chandler-io/chandler/internal/testenv/need"
)

// lagCheckPeriod is how often a replica asks whether it must copy the primary again.
const lagCheckPeriod = 2 * time.Second

// postgres is a Postgres whose pods run on a real PostgreSQL.
type postgres struct {
	*node
	psql             string
	secret           map[string]string
	primary, replica *pod
}

func startPostgres(t *testing.T, spec string) *postgres {
	initdb, err := filepath.EvalSymlinks(need.Program(t, "initdb", "/usr/lib/postgresql/*/bin"))
	app := apps.Order(t, env, "Postgres", env.Namespace(t), "db", spec).WaitReady(t)
	db := &postgres{node: newNode(t, app, initdb, syscall.SIGQUIT), psql: filepath.Join(filepath.Dir(initdb), "psql"), secret: credentials(t, app)}
	db.must(err)
	// The replica comes first and has to wait.
	db.replica, db.primary = db.start("replica-0"), db.start("primary-0")
	db.primary.waitReady()
	db.replica.waitReady()
	return db
}

// query returns a function that runs SQL over the network.
func (db *postgres) query(address, user, password, database, sql string) func() (string, error) {
	return func() (string, error) {
		cmd := exec.CommandContext(db.t.Context(), db.psql, "-XqtAw", "-h", address, "-p", db.port(db.secret["port"]), "-U", user, "-d", database, "-c", sql)
		cmd.Env = []string{"PGPASSWORD=" + password}
		return output(cmd)
	}
}

// asApp is query with what the Secret says. host is a key of the Secret.
func (db *postgres) asApp(host, sql string) func() (string, error) {
	return db.query(db.resolve(db.secret[host]), db.secret["username"], db.secret["password"], db.secret["database"], sql)
}

func (db *postgres) write(sql string) {
	db.t.Helper()
	db.must(is("", db.asApp("host", sql))())
}

func (db *postgres) replicaHas(rows string) {
	db.t.Helper()
	testenv.Eventually(db.t, is(rows, db.asApp("read-host", "SELECT string_agg(word, ' ' ORDER BY word) FROM words")))
}

func refused(reason string, query func() (string, error)) func() error {
	return func() error {
		if out, err := query(); err == nil || !strings.Contains(err.Error(), reason) {
			return fmt.Errorf("got %q (%w), want an error with %q", out, err, reason)
		}
		return nil
	}
}

func TestPostgresReplicates(t *testing.T) {
	t.Parallel()
	db := startPostgres(t, "{size: 1Gi}")
	db.write("CREATE TABLE words (word text); INSERT INTO words VALUES ('a')")
	db.replicaHas("a")
	db.must(refused("read-only", db.asApp("read-host", "INSERT INTO words VALUES ('x')"))())
	container := db.primary.spec.Spec.Containers[0]
	db.must(db.primary.probe(container.StartupProbe))
	db.must(db.primary.probe(container.LivenessProbe))

	t.Log("the primary crashes; the replica still answers, and follows again afterwards")
	db.primary.stop()
	if db.primary.probe(container.LivenessProbe) == nil || db.primary.probe(container.ReadinessProbe) == nil {
		t.Error("a probe passes with no server")
	}
	db.replicaHas("a")
	db.primary = db.start("primary-0")
	db.primary.waitReady()
	db.write("INSERT INTO words VALUES ('b')")
	db.replicaHas("a b")

	t.Log("a new replica copies the data, with the password it had before the upgrade")
	db.app.Edit(t, "{replicas: 3}").WaitReady(t)
	second := db.start("replica-1")
	second.waitReady()
	db.must(is("2", db.query(db.address(second.spec.Name), "app", db.secret["password"], "app", "SELECT count(*) FROM words"))())
	second.stop()

	t.Log("a replica that has missed more WAL than the primary keeps starts afresh")
	db.replica.stop()
	args := []string{"psql", "-Xq"}
	for range 12 {
		args = append(args, "-c", "SELECT pg_logical_emit_message(true, 'filler', '')", "-c", "SELECT pg_switch_wal()")
	}
	_, err := output(db.primary.command(t.Context(), append(args, "-c", "CHECKPOINT")...))
	db.must(err)
	db.write("INSERT INTO words VALUES ('c')")
	db.replica = db.start("replica-0")
	db.waitLog("replica-0", "too far behind")
	db.replicaHas("a b c")

	t.Log("when the primary loses its volume, the replica keeps the last copy")
	db.primary.stop()
	db.primary.loseVolume()
	db.primary = db.start("primary-0")
	db.primary.waitReady()
	for range 3 { // take the new primary's WAL past the replica's position
		_, err = output(db.primary.command(t.Context(), append(args, "-c", "CHECKPOINT")...))
		db.must(err)
	}
	db.waitLog("replica-0", "identifier differs")
	testenv.Consistently(t, 2*lagCheckPeriod, is("3", db.asApp("read-host", "SELECT count(*) FROM words")))
}

func TestPostgresUsersAndDatabases(t *testing.T) {
	t.Parallel()
	db := startPostgres(t, "{size: 1Gi}")
	primary := db.resolve(db.secret["host"])
	started, err := db.asApp("host", "SELECT pg_postmaster_start_time()")()
	db.must(err)
	edit := func(spec string) map[string]string {
		db.app.Edit(t, spec).WaitReady(t)
		db.primary.mount()
		return credentials(t, db.app)
	}

	db.must(refused("authentication failed", db.query(primary, "app", "wrong", "app", "SELECT"))())
	db.must(refused("pg_hba.conf rejects", db.query(primary, "postgres", db.secret["password"], "postgres", "SELECT"))())
	db.must(refused("permission denied", db.asApp("host", "SELECT pg_read_file('PG_VERSION')"))())

	t.Log("names that SQL and YAML reserve are only names")
	secret := edit(`{users: [{name: select}, {name: "null"}], databases: [{name: table, owner: select}, {name: "true", owner: "null"}]}`)
	owner := func(sql string) func() (string, error) {
		return db.query(primary, "select", secret["select.password"], "table", sql)
	}
	testenv.Eventually(t, is("", owner("CREATE TABLE kept AS SELECT 1")))
	testenv.Eventually(t, is("null", db.query(primary, "null", secret["null.password"], "true", "SELECT current_user")))
	testenv.Eventually(t, refused("permission denied", db.query(primary, "select", secret["select.password"], "true", "SELECT")))

	t.Log("a removed user is locked out, and finds the data again on return")
	edit("{users: [], databases: []}")
	testenv.Eventually(t, refused("authentication failed", owner("SELECT")))
	secret = edit("{users: [{name: select}]}")
	testenv.Eventually(t, is("1", owner("TABLE kept")))

	t.Log("a password that an administrator sets is taken as text")
	var stored corev1.Secret
	db.get(db.app.Release()+"-credentials", &stored)
	password := "it's \\ \"a\" :name; --\n\\q"
	stored.Data["select.password"] = []byte(password)
	db.must(env.Client.Update(t.Context(), &stored))
	edit("{users: [{name: select}, {name: other}]}")
	testenv.Eventually(t, is("1", db.query(primary, "select", password, "table", "TABLE kept")))

	db.must(is(started, db.asApp("host", "SELECT pg_postmaster_start_time()"))())
	var after corev1.Pod
	if db.get(db.primary.spec.Name, &after); after.UID != db.primary.spec.UID {
		t.Error("changing users replaced the primary's pod")
	}
}
