package streams

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/need"
)

// One tunnel serves the whole journey, since a restored application of the same name is reached like the first.
func TestATenantKeepsARowThroughEverything(t *testing.T) {
	t.Parallel()
	psql := need.Program(t, "psql")
	env := node.Get(t)
	admin := tenant.New(t, env, "journey")
	env.DescribeOnFailure(t, admin.Namespace)
	db := admin.Order(t, "Postgres", "db", "{replicas: 2, size: 1Gi}")
	password := func() string { return admin.Credentials(t, db.Release())["password"] }
	first := password()
	kinds.Check(t, testenv.Lacking(admin.Kubectl("get", "pods").Fails(t), "forbidden"))

	forward := func(args ...string) (address string) {
		testenv.Eventually(t, func() error {
			path := "/apis/apps.cozystack.io/v1alpha1/namespaces/" + admin.Namespace + "/postgreses/db/portforward?port=5432&dryRun=All"
			return testenv.Lacking(admin.Kubectl("get", "--raw", path).Run(t).Stdout, "postgres-db-rw")
		})
		return admin.Chandler(append([]string{"port-forward", "postgres/db", ":5432"}, args...)...).Start(t).Forwarded(t)
	}
	sql := func(address, password, statement string) tenant.Query {
		host, port, _ := net.SplitHostPort(address)
		return func() (string, error) {
			result := testenv.Command(psql, "-XqtAw", "-h", host, "-p", port, "-U", "app", "-c", statement, "app").Env("PGPASSWORD=" + password).Run(t)
			if result.Code != 0 {
				return "", fmt.Errorf("psql: %s", result.Stderr)
			}
			return strings.TrimSpace(result.Stdout), nil
		}
	}
	primary := forward()
	const read = "SELECT string_agg(note, ',' ORDER BY note) FROM notes"
	kinds.Check(t, sql(primary, first, "CREATE TABLE notes (note text); INSERT INTO notes VALUES ('a')").Is("")())
	kinds.Check(t, sql(primary, first, "SELECT FROM nowhere").Refused("nowhere")())
	testenv.Eventually(t, func() error {
		return testenv.Lacking(admin.Chandler("logs", "postgres/db", "--type=primary").OK(t), "[postgres-db-primary-0/postgres] ", `"nowhere" does not exist`)
	})

	admin.Chandler("rotate", "postgres/db").OK(t)
	second := password()
	testenv.Eventually(t, sql(primary, second, "INSERT INTO notes VALUES ('b')").Is(""))
	kinds.Check(t, sql(primary, first, read).Refused("password authentication failed")())

	admin.Chandler("pause", "postgres/db").OK(t)
	kinds.Check(t, sql(primary, second, read).Refused("connection")())
	admin.Chandler("resume", "postgres/db").OK(t)
	testenv.Eventually(t, sql(primary, second, "INSERT INTO notes VALUES ('c')").Is(""))
	testenv.Eventually(t, sql(forward("--service=postgres-db-ro"), second, read+" WHERE pg_is_in_recovery()").Is("a,b,c"))

	backup := strings.TrimSpace(admin.Chandler("backup", "postgres/db").OK(t))
	admin.Kubectl("delete", "postgres/db").OK(t)
	if claims := env.Kubectl(t, "get", "pvc", "-n", admin.Namespace, "-o", "name"); claims != "" {
		t.Fatalf("the deletion has left %s", claims)
	}
	admin.Chandler("restore", backup, "--to", "postgres/db").OK(t)
	testenv.Eventually(t, sql(primary, password(), read).Is("a,b,c"))
}
