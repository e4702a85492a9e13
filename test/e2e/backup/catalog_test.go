package backup

import (
	"testing"

	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func postgresMovesToANewMajorVersion(t *testing.T, admin tenant.Admin) {
	admin.Order(t, "Postgres", "old", `{version: "15", replicas: 1, resources: {cpu: 100m, memory: 256Mi},
  users: [{name: ann}], databases: [{name: shop, owner: ann}]}`)
	// as returns queries that ann makes in her database, with the password that an application exposes.
	as := func(name string) func(string) tenant.Query {
		credentials := admin.Credentials(t, "postgres-"+name)
		login := tenant.Login{Host: credentials["host"], Port: credentials["port"], User: "ann", Password: credentials["ann.password"], Database: "shop"}
		from := testenv.Pod{Env: admin.Env, Namespace: admin.Namespace, Name: "postgres-" + name + "-primary-0"}
		return func(sql string) tenant.Query { return tenant.SQL(t, from, login, sql) }
	}
	const version = "SELECT current_setting('server_version_num')::int / 10000"
	old := as("old")
	testenv.Eventually(t, old(version).Is("15"))
	must(t, old("CREATE TABLE words AS SELECT 'kept' AS word").Is("")())
	backup := notebook.Backup(t, admin, "pg/old")

	admin.Chandler("restore", backup.Name, "--to", "postgres/new", "--set", "version=17").OK(t)
	if admin.Credentials(t, "postgres-new")["ann.password"] == admin.Credentials(t, "postgres-old")["ann.password"] {
		t.Error("the two have the same password")
	}
	restored := as("new")
	testenv.Eventually(t, restored(version).Is("17"))
	must(t, restored("TABLE words").Is("kept")())
	must(t, restored("SELECT datdba::regrole, (SELECT tableowner FROM pg_tables WHERE tablename = 'words') FROM pg_database WHERE datname = 'shop'").Is("ann|ann")())

	must(t, restored("UPDATE words SET word = 'spoilt'").Is("")())
	admin.Chandler("restore", backup.Name, "--to", "postgres/new", "--overwrite").OK(t)
	must(t, restored("TABLE words").Is("kept")())
}

func redisComesBack(t *testing.T, admin tenant.Admin) {
	cache := admin.Order(t, "Redis", "cache", "{replicas: 1, resources: {cpu: 50m, memory: 256Mi}}")
	send := func(name string, command ...string) tenant.Query {
		credentials := admin.Credentials(t, "redis-"+name)
		from := testenv.Pod{Env: admin.Env, Namespace: admin.Namespace, Name: "redis-" + name + "-replica-0"}
		return tenant.Redis(t, from, "127.0.0.1", "6379", credentials["password"], command...)
	}
	testenv.Eventually(t, send("cache", "SET", "word", "kept").Is("OK"))
	backup := notebook.Backup(t, admin, "redis/cache")
	cache.Delete(t)
	admin.Chandler("restore", backup.Name, "--to", "redis/again").OK(t)
	testenv.Eventually(t, send("again", "GET", "word").Is("kept"))
}
