{{/*
SQL that brings roles and databases into line with the values. It can run any number of times and drops nothing.
Takes .passwords (by role) and .owners (by database).
*/}}
{{- define "postgres.provision" -}}
SET search_path = pg_catalog;
-- A failed statement must not put a password in the log.
SET log_min_error_statement = panic;
{{ range $role, $password := .passwords }}
\set name {{ $role }}
SELECT format('CREATE ROLE %I', :'name') WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'name') \gexec
ALTER ROLE :"name" LOGIN PASSWORD {{ include "postgres.literal" $password }};
COMMENT ON ROLE :"name" IS 'managed by the chart';
{{ end }}
ALTER ROLE replicator REPLICATION;
GRANT EXECUTE ON FUNCTION pg_ls_waldir() TO replicator;
REVOKE ALL ON DATABASE postgres, template1 FROM PUBLIC;
GRANT CONNECT ON DATABASE postgres TO replicator;

-- A user who has left the list keeps what they own, and can no longer sign in.
SELECT format('ALTER ROLE %I NOLOGIN PASSWORD NULL', rolname),
       format('SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %L', rolname)
FROM pg_roles
WHERE rolcanlogin AND shobj_description(oid, 'pg_authid') = 'managed by the chart'
  AND rolname <> ALL ('{ {{- keys .passwords | sortAlpha | toJson | trimAll "[]" -}} }') \gexec
{{ range $database, $owner := .owners }}
\set name {{ $database }}
\set owner {{ $owner }}
SELECT format('CREATE DATABASE %I TEMPLATE template0', :'name') WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'name') \gexec
ALTER DATABASE :"name" OWNER TO :"owner";
REVOKE ALL ON DATABASE :"name" FROM PUBLIC;
{{ end }}
{{- end -}}
