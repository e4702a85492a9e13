// Package pgtest drives a Postgres of the catalog on the real node, and runs its definition's backup commands.
package pgtest

import (
	"fmt"
	"os"
	"strconv"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

// DB is a Postgres with its credentials as they were at one time.
type DB struct {
	apps.App
	Secret map[string]string

	t     *testing.T
	admin tenant.Admin
}

// Open waits until a Postgres is Ready, and reads its credentials.
func Open(t *testing.T, admin tenant.Admin, name string) DB {
	t.Helper()
	app := apps.App{Env: admin.Env, Kind: "Postgres", Namespace: admin.Namespace, Name: name}.WaitReady(t)
	return DB{App: app, Secret: admin.Credentials(t, app.Release()), t: t, admin: admin}
}

// Order creates a small Postgres, to be opened later and deleted when the test ends.
// spec is more of its fields, in YAML's flow style without the braces. chartVersion may be empty.
func Order(t *testing.T, admin tenant.Admin, name, chartVersion, spec string) {
	t.Helper()
	admin.Kubectl("create", "-f", "-").Stdin(fmt.Sprintf(`
apiVersion: apps.cozystack.io/v1alpha1
kind: Postgres
metadata: {name: %s}
appVersion: %q
spec: {size: 1Gi, resources: {cpu: 50m, memory: 256Mi}, %s}`, name, chartVersion, spec)).OK(t)
	t.Cleanup(func() { admin.Kubectl("delete", "--wait=false", "postgres/"+name).Run(t) })
}

// Do runs a command of chandler, such as rotate, as the tenant's admin. It returns the Postgres as it is afterwards.
func (db DB) Do(command string) DB {
	db.t.Helper()
	db.admin.Chandler(command, "postgres/"+db.Name).OK(db.t)
	db.Secret = db.admin.Credentials(db.t, db.Release())
	return db
}

// Pod returns one of the servers, such as primary-0.
func (db DB) Pod(server string) testenv.Pod {
	return testenv.Pod{Env: db.Env, Namespace: db.Namespace, Name: db.Release() + "-" + server}
}

// login is for a client in the server's own pod, which needs a password like any other.
func (db DB) login(user, database string) tenant.Login {
	key := user + ".password"
	if user == "app" {
		key = "password"
	}
	return tenant.Login{Host: "127.0.0.1", Port: db.Secret["port"], User: user, Password: db.Secret[key], Database: database}
}

// On returns a query that a user makes of one server.
func (db DB) On(server, user, database, sql string) tenant.Query {
	return tenant.SQL(db.t, db.Pod(server), db.login(user, database), sql)
}

// As returns a query that a user makes of the primary.
func (db DB) As(user, database, sql string) tenant.Query {
	return db.On("primary-0", user, database, sql)
}

// Superuser returns a query that an administrator makes from inside the primary's pod.
func (db DB) Superuser(database, sql string) tenant.Query {
	return func() (string, error) {
		return db.Pod("primary-0").Exec(db.t, "psql", "-XqtA", "-d", database, "-c", sql)
	}
}

// Session keeps a user's session open on a server, and returns a check that it has ended.
func (db DB) Session(from testenv.Pod, server, user, database string) (ended func() error) {
	db.t.Helper()
	l := db.login(user, database)
	cmd := db.Env.KubectlCmd("exec", "-n", from.Namespace, from.Name, "--", "env", "PGPASSWORD="+l.Password,
		"psql", "-Xw", "-h", db.Pod(server).Get(db.t).Status.PodIP, "-U", user, "-d", database, "-c", "SELECT pg_sleep(3600)").Exec(db.t.Context())
	metered.Must(db.t, cmd.Start())
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	testenv.Eventually(db.t, db.On(server, user, database, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'").Is("1"))
	return func() error {
		if len(done) == 0 {
			return fmt.Errorf("the session of %s on %s is still open", user, server)
		}
		return nil
	}
}

// Exec returns a command that runs in the primary's container, with a standard input.
func (db DB) Exec(command ...string) testenv.Cmd {
	return db.Env.KubectlCmd(append([]string{"exec", "-i", "-n", db.Namespace, db.Pod("primary-0").Name, "--"}, command...)...)
}

// Dump returns the definition's dump command.
func (db DB) Dump() testenv.Cmd { return db.Exec(db.backup().Dump...) }

// Restore returns the definition's restore command.
func (db DB) Restore() testenv.Cmd { return db.Exec(db.backup().Restore...) }

func (db DB) backup() *cozyv1.BackupOperation {
	db.t.Helper()
	var def cozyv1.ApplicationDefinition
	metered.Must(db.t, db.Env.Client.Get(db.t.Context(), client.ObjectKey{Name: "postgres"}, &def))
	return def.Spec.Operations.Backup
}

// Check fails the test unless each of the checks passes at once.
func Check(t *testing.T, checks ...func() error) {
	t.Helper()
	for i, check := range checks {
		if err := check(); err != nil {
			t.Fatalf("check %d: %v", i+1, err)
		}
	}
}

// GuardedRestore is Restore as the backup controller runs it, for an input of a size.
func (db DB) GuardedRestore(t testing.TB, size int) testenv.Cmd {
	guard, err := os.ReadFile(testenv.RepoPath("internal", "backup", "podexec", "restore.sh"))
	if err != nil {
		t.Fatal(err)
	}
	return db.Exec(append([]string{"sh", "-c", string(guard), "sh", strconv.Itoa(size)}, db.backup().Restore...)...)
}
