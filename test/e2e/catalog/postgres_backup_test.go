package catalog

import (
	"regexp"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/pgtest"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const (
	// oddDatabase would mean something to a shell, to psql and to libpq. oddURI is how psql can be given it.
	oddDatabase = "\"host=x 'a\"\"\n\\! $(b) é\""
	oddURI      = "postgresql:///host%3Dx%20%27a%22%0A%5C%21%20%24%28b%29%20%C3%A9"
	oddTable    = "\"a\n\\! touch /run/postgresql/ran\nb\""

	// aliceMakes includes rows that look like the lines which a restore rewords.
	aliceMakes = `
CREATE EXTENSION citext;
CREATE TABLE lines (id serial PRIMARY KEY, line citext);
INSERT INTO lines (line) VALUES ('☃'), ('\.');
CREATE TABLE ` + oddTable + ` (line text);
INSERT INTO ` + oddTable + ` VALUES ('-- Name: a; Type: ACL; Schema: b; Owner: c'), ('SET SESSION AUTHORIZATION a;');
GRANT CONNECT ON DATABASE shop TO bob, app;
GRANT SELECT ON lines TO bob WITH GRANT OPTION;
GRANT SELECT ON lines TO app;
CREATE SCHEMA "a, b";
GRANT ALL ON SCHEMA "a, b" TO bob;
ALTER TABLE lines ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY everyone ON lines USING (true);
CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM lines;
CREATE FUNCTION inner_check(int) RETURNS bool LANGUAGE sql AS 'SELECT true';
CREATE FUNCTION outer_check(int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN inner_check($1); END';
CREATE TABLE checked (n int CHECK (outer_check(n)));
INSERT INTO checked VALUES (1);
DO 'BEGIN PERFORM lo_from_bytea(4242, ''large''); END';
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO bob;
ALTER ROLE alice SET work_mem = '7MB';
ALTER DATABASE shop SET search_path = public, "a, b";
ALTER DATABASE shop SET role = alice;`

	// aliceProbes has a check that tries what alice may not do, and notes what came of it wherever the row is loaded.
	aliceProbes = `
CREATE TABLE attempts (outcome text);
CREATE FUNCTION attempt() RETURNS bool LANGUAGE plpgsql AS $$
DECLARE statement text;
BEGIN
  FOREACH statement IN ARRAY ARRAY['ALTER ROLE alice SUPERUSER', 'SET ROLE postgres', 'SET ROLE app', 'COPY (SELECT) TO PROGRAM ''true'''] LOOP
    BEGIN
      RESET SESSION AUTHORIZATION;
      EXECUTE statement;
      INSERT INTO public.attempts VALUES (statement);
    EXCEPTION WHEN insufficient_privilege THEN
      INSERT INTO public.attempts VALUES ('refused');
    END;
  END LOOP;
  RETURN true;
END $$;
CREATE TABLE probe (n int CHECK (attempt()));
INSERT INTO probe VALUES (1);
TRUNCATE attempts;`

	shopRights = `SELECT string_agg(concat_ws(' ', name, owner::regrole, acl), E'\n' ORDER BY name) FROM (
  SELECT relname, relowner, relacl FROM pg_class WHERE relnamespace::regnamespace::text IN ('public', '"a, b"')
  UNION ALL SELECT nspname, nspowner, nullif(nspacl, acldefault('n', nspowner)) FROM pg_namespace WHERE nspname !~ '^pg_'
  UNION ALL SELECT 'default', defaclrole, defaclacl FROM pg_default_acl
  UNION ALL SELECT datname, datdba, datacl FROM pg_database WHERE datname = 'shop') objects (name, owner, acl)`
	databasesAndRoles = "SELECT ARRAY(SELECT oid FROM pg_database UNION SELECT oid FROM pg_roles ORDER BY 1)"
)

func TestPostgresRestores(t *testing.T) {
	t.Parallel()
	admin, psql := postgresTenant(t)
	pgtest.Order(t, admin, "source", "", "replicas: 1, users: [{name: alice}, {name: bob}], databases: [{name: shop, owner: alice}]")
	pgtest.Order(t, admin, "target", "", "users: [{name: alice}, {name: carol}], databases: [{name: other, owner: carol}]")
	source, target := pgtest.Open(t, admin, "source"), pgtest.Open(t, admin, "target")
	pgtest.Check(t,
		source.Superuser("app", "ALTER ROLE app CREATEDB; CREATE TABLE notes AS SELECT 'by hand'").Is(""),
		source.As("app", "app", "CREATE DATABASE "+oddDatabase).Is(""),
		source.As("app", oddURI, "CREATE TABLE odd AS SELECT 1").Is(""),
		source.As("alice", "shop", aliceProbes+aliceMakes).Is(""),
		source.As("bob", "shop", `CREATE TABLE "a, b".bobs AS SELECT 1; GRANT SELECT ON lines TO PUBLIC`).Is(""),
		source.As("alice", "shop", `REVOKE CREATE ON SCHEMA "a, b" FROM bob`).Is(""),
		target.As("carol", "other", "CREATE TABLE present AS SELECT 1").Is(""),
		target.Superuser("postgres", "CREATE DATABASE unlisted").Is(""))
	rights, err := source.As("alice", "shop", shopRights)()
	metered.Must(t, err)

	dump := source.Dump().OK(t)
	for _, secret := range []string{"SCRAM-SHA-256", source.Secret["password"], source.Secret["alice.password"]} {
		if strings.Contains(dump, secret) {
			t.Errorf("the dump holds %s", secret)
		}
	}

	t.Log("a restore that fails changes nothing")
	ended := target.Session(psql, "primary-0", "carol", "other")
	before, err := target.Superuser("postgres", databasesAndRoles)()
	metered.Must(t, err)
	for _, c := range []struct{ input, want string }{
		{"DROP DATABASE app;\n", "not a dump"},
		{dump[:strings.Index(dump, "CREATE ROLE")], "incomplete"},
		{dump[:strings.Index(dump, "☃")], "incomplete"},
		{dump[:strings.Index(dump, "-- End of dump")], "incomplete"},
		{strings.Replace(dump, "CREATE TABLE public.notes", "\\! touch /run/postgresql/ran\nCREATE TABLE public.notes", 1), "backslash commands are restricted"},
		{regexp.MustCompile(`"bytes": \d+`).ReplaceAllString(dump, `"bytes": 1000000000000000`), "raise size"},
	} {
		metered.Must(t, testenv.Lacking(target.Restore().Stdin(c.input).Fails(t), c.want))
		pgtest.Check(t, target.Superuser("postgres", databasesAndRoles).Is(before))
	}
	if ended() == nil {
		t.Error("a failed restore ended a session")
	}

	target.Restore().Stdin(dump).OK(t)
	testenv.Eventually(t, ended)
	pgtest.Check(t,
		target.As("alice", "shop", shopRights).Is(rights),
		target.As("alice", "shop", "INSERT INTO lines (line) VALUES ('new'); SELECT string_agg(id || line, ' ' ORDER BY id) FROM lines").Is(`1☃ 2\. 3new`),
		target.As("alice", "shop", "TABLE "+oddTable).Is("-- Name: a; Type: ACL; Schema: b; Owner: c\nSET SESSION AUTHORIZATION a;"),
		target.As("alice", "shop", "SELECT count, encode(lo_get(4242), 'escape'), current_setting('work_mem'), current_schemas(false) FROM totals").Is(`2|large|7MB|{public,"a, b"}`),
		target.As("alice", "shop", "SELECT outcome, count(*) FROM attempts GROUP BY 1").Is("refused|4"),
		target.As("app", oddURI, "TABLE odd").Is("1"),
		target.As("app", "app", "TABLE notes").Is("by hand"),
		target.As("carol", "other", "TABLE present").Refused(`"present" does not exist`),
		target.As("carol", "shop", "SELECT").Refused("permission denied"),
		target.Superuser("postgres", "SELECT count(*) FROM pg_database WHERE datname ~ 'unlisted|chandler'").Is("0"),
		target.Superuser("postgres", "SELECT string_agg(rolname, ' ' ORDER BY rolname) FROM pg_roles WHERE rolcanlogin").Is("alice app carol postgres replicator"))
	target.Exec("test", "!", "-e", "/run/postgresql/ran").OK(t)
	testenv.Eventually(t, target.On("replica-0", "alice", "shop", "SELECT count(*) FROM lines").Is("3"))

	t.Log("a dump that cannot read a database fails")
	pgtest.Check(t, source.As("app", "app", "ALTER DATABASE "+oddDatabase+" ALLOW_CONNECTIONS false").Is(""))
	if result := source.Dump().Run(t); result.Code == 0 || strings.Contains(result.Stdout, "End of dump") || !strings.Contains(result.Stderr, "not currently accepting connections") {
		t.Errorf("exit code %d: %s", result.Code, result.Stderr)
	}
}
