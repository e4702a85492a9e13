# Generated from kind.yaml by "make generate". DO NOT EDIT.
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: postgres
spec:
  application:
    kind: Postgres
    plural: postgreses
    shortNames:
    - pg
    singular: postgres
    versions:
    - name: v1alpha1
      scale:
        specReplicasPath: .spec.replicas
      schema:
        default: {}
        description: A PostgreSQL primary with streaming read replicas. It fails over
          only with highAvailability.
        properties:
          allowFrom:
            description: The networks that the load balancer admits, such as 203.0.113.0/24.
              0.0.0.0/0 is everyone.
            items:
              maxLength: 49
              type: string
              x-kubernetes-validations:
              - message: must be a network, such as 203.0.113.0/24, or 203.0.113.7/32
                  for one address
                rule: isCIDR(self) && cidr(self) == cidr(self).masked()
            maxItems: 100
            type: array
          databases:
            description: Databases besides app. One that is removed from the list
              keeps its data.
            items:
              properties:
                name:
                  description: Name of the database, in lower-case letters, digits
                    and underscores.
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: must start with a lower-case letter, and have only lower-case
                      letters, digits and underscores
                    rule: self.matches('^[a-z][a-z0-9_]*$')
                  - message: this name is reserved
                    rule: '!self.startsWith(''pg_'') && !(self in [''app'', ''postgres'',
                      ''template0'', ''template1''])'
                owner:
                  default: app
                  description: The user who owns the database. Nobody else may connect
                    until the owner grants it.
                  maxLength: 63
                  type: string
              required:
              - name
              type: object
            maxItems: 100
            type: array
            x-kubernetes-list-map-keys:
            - name
            x-kubernetes-list-type: map
          external:
            default: false
            description: Add a load balancer for the networks in allowFrom. Every
              client then needs TLS, also inside the cluster.
            type: boolean
          externalNames:
            description: Host names and addresses by which clients reach the load
              balancer. They go into the certificate, and a change restarts the servers.
            items:
              maxLength: 253
              type: string
              x-kubernetes-validations:
              - message: must be an IP address or a host name in lower case, such
                  as db.example.com
                rule: isIP(self) || self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?[.])*[a-z]([-a-z0-9]*[a-z0-9])?$')
            maxItems: 20
            type: array
          highAvailability:
            default: false
            description: Replicate synchronously, and promote a replica when the primary
              fails. It cannot change.
            type: boolean
            x-kubernetes-validations:
            - message: highAvailability cannot change; restore a backup into a new
                Postgres
              rule: self == oldSelf
          keepVolume:
            default: false
            description: Keep the primary's volume when this Postgres is deleted.
              The volume is still billed, and a new Postgres of the same name takes
              it up if it sets this too.
            type: boolean
          replicas:
            default: 2
            description: Number of servers. One is the primary, and the others are
              read replicas.
            maximum: 10
            minimum: 1
            type: integer
          resources:
            default: {}
            description: What each server reserves, and the most it may use.
            properties:
              cpu:
                default: 500m
                description: Cores, such as 2, 0.5 or 500m.
                maxLength: 24
                x-chandler-quantity: true
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a number of cores from 10m to 1000, such as 2,
                    0.5 or 500m
                  rule: 'type(self) == int ? self >= 1 && self <= 1000 : isQuantity(self)
                    && !quantity(self).isLessThan(quantity(''10m'')) && !quantity(self).isGreaterThan(quantity(''1000''))'
              memory:
                default: 512Mi
                description: Memory, at least 256Mi. A quarter of it becomes shared
                  buffers.
                maxLength: 24
                type: string
                x-chandler-quantity: true
                x-kubernetes-validations:
                - message: must be an amount of memory, such as 512Mi or 1.5Gi
                  rule: isQuantity(self) && quantity(self).isLessThan(quantity('1Pi'))
                - message: must be at least 256Mi
                  rule: '!isQuantity(self) || !quantity(self).isLessThan(quantity(''256Mi''))'
            type: object
          size:
            default: 10Gi
            description: Size of each server's volume, such as 10Gi. It can grow if
              the storage class allows, and cannot shrink.
            maxLength: 24
            type: string
            x-chandler-quantity: true
            x-kubernetes-validations:
            - message: must be a size of at least 1G, such as 10Gi or 500G
              rule: isQuantity(self) && !quantity(self).isLessThan(quantity('1G'))
                && quantity(self).isLessThan(quantity('1Ei'))
            - message: storage cannot shrink
              rule: '!isQuantity(self) || !isQuantity(oldSelf) || !quantity(self).isLessThan(quantity(oldSelf))'
          storageClass:
            default: ""
            description: Storage class of the volumes. Empty means the cluster's default.
              It cannot change.
            maxLength: 253
            type: string
            x-kubernetes-validations:
            - message: must be the name of a storage class, in lower-case letters,
                digits, dashes and dots
              rule: self.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$')
            - message: the storage class cannot change
              rule: self == oldSelf
          users:
            description: Users besides app. Each gets a generated password. One who
              is removed can no longer sign in.
            items:
              properties:
                name:
                  description: Name of the user, in lower-case letters, digits and
                    underscores.
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: must start with a lower-case letter, and have only lower-case
                      letters, digits and underscores
                    rule: self.matches('^[a-z][a-z0-9_]*$')
                  - message: this name is reserved
                    rule: '!self.startsWith(''pg_'') && !(self in [''app'', ''postgres'',
                      ''replicator'', ''public'', ''none''])'
              required:
              - name
              type: object
            maxItems: 100
            type: array
            x-kubernetes-list-map-keys:
            - name
            x-kubernetes-list-type: map
          version:
            default: "17"
            description: Major version of PostgreSQL. It cannot change.
            enum:
            - "15"
            - "16"
            - "17"
            - "18"
            type: string
            x-kubernetes-validations:
            - message: the major version cannot change
              rule: self == oldSelf
        type: object
        x-kubernetes-validations:
        - fieldPath: .databases
          message: each owner must be app or one of spec.users
          rule: '!has(self.databases) || self.databases.all(d, d.owner == ''app''
            || has(self.users) && self.users.exists(u, u.name == d.owner))'
        - fieldPath: .allowFrom
          message: external needs the networks that may connect; 0.0.0.0/0 admits
            everyone
          rule: '!has(self.external) || !self.external || has(self.allowFrom) && size(self.allowFrom)
            > 0'
        - fieldPath: .replicas
          message: highAvailability needs at least 2
          rule: '!self.highAvailability || self.replicas >= 2'
        - fieldPath: .keepVolume
          message: the operator's volumes cannot be kept; with highAvailability, take
            a backup or set protected
          rule: '!self.highAvailability || !self.keepVolume'
        - fieldPath: .users
          message: with highAvailability, streaming_replica and names that start with
            cnpg_ are reserved
          rule: '!self.highAvailability || !has(self.users) || self.users.all(u, u.name
            != ''streaming_replica'' && !u.name.startsWith(''cnpg_''))'
      served: true
      storage: true
  dashboard:
    category: Databases
    connect:
      command: PGPASSWORD="$POSTGRES_PASSWORD" psql -h 127.0.0.1 -p 15432 -U "$POSTGRES_USERNAME"
        "$POSTGRES_DATABASE"
      forward: 15432:5432
    description: A relational database with streaming read replicas
    icon: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTQiIGZpbGw9IiMyZjVkOGEiLz48ZyBmaWxsPSJub25lIiBzdHJva2U9IiNmZmYiIHN0cm9rZS13aWR0aD0iMyI+PGVsbGlwc2UgY3g9IjMyIiBjeT0iMTkiIHJ4PSIxNSIgcnk9IjYiLz48cGF0aCBkPSJNMTcgMTl2MjZjMCA4IDMwIDggMzAgMFYxOU0xNyAzMmMwIDggMzAgOCAzMCAwIi8+PC9nPjwvc3ZnPgo=
    keysOrder:
    - - spec
      - replicas
    - - spec
      - version
    - - spec
      - highAvailability
    - - spec
      - size
    - - spec
      - resources
    - - spec
      - users
    - - spec
      - databases
    - - spec
      - storageClass
    - - spec
      - keepVolume
    plural: PostgreSQL
    singular: PostgreSQL
    tags:
    - database
    - sql
    weight: 10
  operations:
    backup:
      container: postgres
      dump:
      - bash
      - -c
      - |
        # Writes a script for psql: the roles and databases, and then the output of pg_dump for each database.
        # The lines "-- {...}" say the same as data, because restore runs nothing from a dump as the superuser.
        set -euo pipefail
        # A database's owner chooses its default settings, and these overrule them.
        export PGUSER=postgres PGCLIENTENCODING=UTF8 PGOPTIONS='-c search_path=pg_catalog,pg_temp -c role=none -c standard_conforming_strings=on
          -c statement_timeout=0 -c idle_in_transaction_session_timeout=0 -c idle_session_timeout=0 -c local_preload_libraries='
        sql() { psql --no-psqlrc --quiet --tuples-only --no-align --set ON_ERROR_STOP=1 "$@"; }

        # No user knows the key, so no data can pass for a line that has it.
        key=$(sql --command "SELECT replace(gen_random_uuid()::text, '-', '')")
        scope="WITH roles AS (
          SELECT *, shobj_description(oid, 'pg_authid') IS NOT DISTINCT FROM 'managed by the chart' AS managed FROM pg_authid
          WHERE rolname NOT IN ('postgres', 'replicator') AND rolname !~ '^(pg_|chandler-restore-)'
            AND (rolname !~ '^(cnpg_|streaming_replica\$)' OR shobj_description(oid, 'pg_authid') = 'managed by the chart')
        ), databases AS (
          SELECT * FROM pg_database -- A limit of -2 marks one that is half dropped.
          WHERE datname NOT IN ('postgres', 'template0', 'template1') AND datname !~ '^chandler-restore-' AND datconnlimit <> -2
        )"
        census() { sql --command "$scope SELECT oid, rolname FROM roles UNION SELECT oid, datname FROM databases ORDER BY 1"; }
        before=$(census)

        # In a URI, any name is one word that neither the shell nor psql interprets.
        uris=$(sql <<SQL
        $scope SELECT 'postgresql:///' || CASE WHEN datname ~ '^[a-z0-9_]+\$' THEN datname
          ELSE regexp_replace(encode(convert_to(datname, 'UTF8'), 'hex'), '..', '%\&', 'g') END
        FROM databases ORDER BY oid
        SQL
        )

        echo "-- Chandler dump of PostgreSQL, format 1, key $key"
        sql <<SQL
        $scope SELECT '-- '::text || jsonb_build_object(
          'roles', ARRAY(SELECT jsonb_build_object(
            'name', rolname, 'managed', managed, 'login', rolcanlogin AND NOT managed,
            'password', CASE WHEN NOT managed THEN rolpassword END, 'expires', rolvaliduntil,
            'groups', ARRAY(SELECT g.rolname FROM pg_auth_members JOIN roles g ON g.oid = roleid WHERE member = r.oid)) FROM roles r),
          'databases', ARRAY(SELECT jsonb_build_object(
            'name', datname, 'owner', pg_get_userbyid(datdba), 'bytes', pg_database_size(oid), 'comment', shobj_description(oid, 'pg_database'),
            'encoding', pg_encoding_to_char(encoding), 'collation', datcollate, 'ctype', datctype, 'provider', datlocprovider,
            'locale', coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale'), 'connections', datconnlimit, 'template', datistemplate,
            'grants', ARRAY(SELECT jsonb_build_object(
              'grantor', pg_get_userbyid(grantor), 'grantee', CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END,
              'privilege', privilege_type, 'grantable', is_grantable) FROM aclexplode(coalesce(datacl, acldefault('d', datdba)))))
            FROM databases d ORDER BY oid),
          'settings', ARRAY(SELECT jsonb_build_object('role', rolname, 'database', datname, 'setting', unnest(setconfig))
            FROM pg_db_role_setting LEFT JOIN roles r ON r.oid = setrole LEFT JOIN databases d ON d.oid = setdatabase
            WHERE (setrole = 0 OR r.oid IS NOT NULL) AND (setdatabase = 0 OR d.oid IS NOT NULL)));
        $scope SELECT format('CREATE ROLE %I;', rolname) FROM roles;
        $scope SELECT format('CREATE DATABASE %I OWNER %I TEMPLATE template0 ENCODING %L;', datname, pg_get_userbyid(datdba), pg_encoding_to_char(encoding)) FROM databases;
        SQL

        for uri in $uris; do
          # This session lends pg_dump its snapshot, and lists the roles that own or have granted something in it.
          coproc session { sql --dbname "$uri"; }
          session_id=$!
          cat >&"${session[1]}" <<'SQL'
        SELECT 'SET transaction_timeout = 0' FROM pg_settings WHERE name = 'transaction_timeout' \gexec
        BEGIN ISOLATION LEVEL REPEATABLE READ;
        SELECT pg_export_snapshot() || ' ' || jsonb_build_object('authors', ARRAY(SELECT pg_get_userbyid(author) FROM (
          SELECT refobjid FROM pg_shdepend JOIN pg_database d ON d.oid = dbid WHERE datname = current_database() AND deptype = 'o'
          UNION SELECT (aclexplode(acl)).grantor FROM (
            SELECT relacl FROM pg_class UNION ALL SELECT attacl FROM pg_attribute UNION ALL SELECT nspacl FROM pg_namespace
            UNION ALL SELECT proacl FROM pg_proc UNION ALL SELECT typacl FROM pg_type UNION ALL SELECT lomacl FROM pg_largeobject_metadata
          ) lists (acl)) authors (author)));
        SQL
          read -r snapshot authors <&"${session[0]}"
          printf '\n\\connect -reuse-previous=on %s\n-- Database, key %s\n-- %s\n' "$uri" "$key" "$authors"
          pg_dump --dbname "$uri" --snapshot "$snapshot" --restrict-key "$key" --no-tablespaces --lock-wait-timeout 10min
          printf '%s\n' '\quit' >&"${session[1]}"
          wait "$session_id"
        done

        if [ "$(census)" != "$before" ]; then
          echo "a role or a database was added, renamed or dropped during the dump; try again" >&2
          exit 1
        fi
        echo "-- End of dump, key $key"
      restore:
      - bash
      - -c
      - |
        # Loads each database under another name, and swaps them all in one transaction at the end.
        # Loading runs users' functions, in checks and indexes for instance, so a role without special rights does it.
        set -euo pipefail
        export LC_ALL=C SHELL=$BASH work=$PGHOST/restore
        export PGUSER=postgres PGCLIENTENCODING=UTF8 PGOPTIONS='-c search_path=pg_catalog,pg_temp -c role=none -c client_min_messages=warning'
        fail() { echo "$*" >&2; exit 1; }
        sql() { psql --no-psqlrc --quiet --tuples-only --no-align --set ON_ERROR_STOP=1 "$@"; }
        random() { sql --command "SELECT replace(gen_random_uuid()::text, '-', '')"; }

        # admin runs SQL as the superuser, with the dump's description in tables.
        admin() { sql --set work="$work" --file "$work/tables.sql" --file - "$@"; }

        # tidy removes the databases and roles that are not, or no longer, in use.
        tidy() {
          sql >/dev/null <<'SQL'
        SELECT format('ALTER DATABASE %I IS_TEMPLATE false', datname) FROM pg_database WHERE datname ~ '^chandler-restore-' AND datistemplate \gexec
        SELECT format('DROP DATABASE %I (FORCE)', datname) FROM pg_database WHERE datname ~ '^chandler-restore-' \gexec
        SELECT format('DROP OWNED BY %I', rolname), format('DROP ROLE %I', rolname) FROM pg_roles WHERE rolname ~ '^chandler-restore-' \gexec
        SELECT format('DROP ROLE %I', rolname) FROM pg_roles WHERE shobj_description(oid, 'pg_authid') = 'made by an unfinished restore' \gexec
        SQL
          rm -rf "$work"
        }

        # load fills the database that split names in $FILE.
        load() {
          set -euo pipefail
          read -r _ || return 0 # Nothing comes before the first database.
          read -r authors
          printf '%s' "${authors#-- }" >"$work/authors.json"
          password=$(random)
          restriction=$(random)
          # The loader may act for this database's authors alone. They can be given objects only in schemas where they may create,
          # and the dump's grants come last, so a second role lends them that right meanwhile.
          admin --set stage="$FILE" --set password="$password" <<'SQL'
        SELECT format('CREATE DATABASE %I OWNER %I TEMPLATE template0 ENCODING %L LC_COLLATE %L LC_CTYPE %L ', stage, owner, encoding, "collation", ctype)
          || CASE provider WHEN 'i' THEN format('LOCALE_PROVIDER icu ICU_LOCALE %L', locale)
            WHEN 'b' THEN format('LOCALE_PROVIDER builtin BUILTIN_LOCALE %L', locale) ELSE '' END
        FROM databases WHERE stage = :'stage' \gexec
        SELECT owner FROM databases WHERE stage = :'stage' \gset
        CREATE ROLE "chandler-restore-loader" LOGIN CONNECTION LIMIT 1 PASSWORD :'password';
        CREATE ROLE "chandler-restore-author";
        SELECT format('GRANT %I TO "chandler-restore-loader"', name), format('GRANT "chandler-restore-author" TO %I', name)
        FROM ordinary WHERE name = :'owner' OR pg_read_file(:'work' || '/authors.json')::jsonb -> 'authors' ? name \gexec
        REVOKE ALL ON DATABASE :"stage" FROM PUBLIC, :"owner";
        GRANT CONNECT ON DATABASE :"stage" TO "chandler-restore-loader";
        GRANT CREATE, TEMPORARY ON DATABASE :"stage" TO "chandler-restore-author";
        \connect :stage
        GRANT ALL ON SCHEMA public TO "chandler-restore-author";
        ALTER DEFAULT PRIVILEGES FOR ROLE "chandler-restore-loader" GRANT ALL ON SCHEMAS TO "chandler-restore-author";
        SQL
          # After \restrict, psql refuses its own commands, such as \! and \connect.
          # Terse errors leave out the failing row, since everyone who may list restores reads them.
          PGPASSWORD=$password sql --set VERBOSITY=terse --host 127.0.0.1 --username chandler-restore-loader --dbname "$FILE" \
            --command "\\restrict $restriction" --file - >/dev/null
          admin --set stage="$FILE" <<'SQL'
        SELECT owner FROM databases WHERE stage = :'stage' \gset
        \connect :stage
        REASSIGN OWNED BY "chandler-restore-loader" TO :"owner";
        DROP OWNED BY "chandler-restore-loader";
        DROP OWNED BY "chandler-restore-author";
        DROP ROLE "chandler-restore-loader", "chandler-restore-author";
        SQL
        }
        export -f sql random admin load tidy

        exec 9>"$work.lock"
        flock --wait 30 9 || fail "another restore is running"
        tidy
        trap tidy EXIT
        # No trap runs if this is killed, as it is when its input breaks off. This one waits for the lock, in a session of its own.
        setsid --fork flock "$work.lock" bash -c tidy 9>&- </dev/null &>/dev/null
        mkdir --mode 700 "$work"

        read -r header && [[ $header =~ ^'-- Chandler dump of PostgreSQL, format 1, key '([0-9a-f]{32})$ ]] ||
          fail "this is not a dump of PostgreSQL in format 1"
        key=${BASH_REMATCH[1]}
        read -r description || fail "the dump is incomplete"
        printf '%s' "${description#-- }" >"$work/dump.json"

        cat >"$work/tables.sql" <<'SQL'
        SET log_min_error_statement = panic;
        CREATE TEMP TABLE dump AS SELECT pg_read_file(:'work' || '/dump.json')::jsonb AS dump;
        -- The roles that a dump may speak for: those with no way to the server's files or programs.
        CREATE TEMP VIEW ordinary AS SELECT oid, rolname::text AS name FROM pg_roles r WHERE rolname !~ '^(pg_|chandler-restore-)' AND NOT EXISTS (
          SELECT FROM pg_roles p WHERE pg_has_role(r.oid, p.oid, 'MEMBER') AND (p.rolsuper OR p.rolreplication OR p.rolname ~ '^pg_.*_server_'));
        CREATE TEMP VIEW roles AS SELECT r.* FROM dump,
          jsonb_to_recordset(dump -> 'roles') r (name text, managed bool, login bool, password text, expires text, groups text[]);
        CREATE TEMP VIEW databases AS SELECT 'chandler-restore-' || to_char(number, 'FM000000') AS stage,
          coalesce((SELECT name FROM ordinary WHERE name = item ->> 'owner'), 'app') AS owner, d.*
        FROM dump, jsonb_array_elements(dump -> 'databases') WITH ORDINALITY items (item, number), jsonb_to_record(item) d (
          name text, bytes bigint, comment text, encoding text, "collation" text, ctype text, provider text, locale text,
          connections int, template bool, grants jsonb);
        SQL

        # A full volume would stop the server.
        free=$(($(stat --file-system --format '%a * %S' "$PGDATA") / 1048576))
        needed=$(admin <<'SQL'
        SELECT ceil((coalesce(sum(bytes), 0) + greatest(0,
          pg_size_bytes(current_setting('max_wal_size')) - (SELECT sum(size) FROM pg_ls_waldir()))) / 1048576) FROM databases;
        SQL
        )
        ((needed <= free)) || fail "the restore needs $needed MiB beside the present data, and the volume has $free MiB free; raise size"

        admin <<'SQL'
        BEGIN;
        SELECT format('CREATE ROLE %I', name), format('COMMENT ON ROLE %I IS %L', name, 'made by an unfinished restore')
        FROM roles WHERE name NOT IN (SELECT rolname FROM pg_roles) \gexec
        COMMIT;
        SQL

        cat >"$work/parts.sed" <<SED
        # Pass on each database's SQL with a zero byte before it, and fail unless the dump has its last line.
        \$ { /^-- End of dump, key $key\$/ d; Q 9 }
        /^-- Database, key $key\$/,/^.unrestrict $key\$/ !d
        /^-- Database, key $key\$/ { z; h; s/^/\\x00/; b }
        /^.\\(un\\)\\?restrict $key\$/ d
        SED
        cat >>"$work/parts.sed" <<'SED'
        # Leave rows as they are.
        / FROM stdin;$/,/^\\\.$/ b
        # Let users' functions find names in public, and their materialized views read tables that have policies.
        /^-- Dumped by pg_dump /,/^SET row_security = off;$/ s/^SET row_security = off;$/SET row_security = on; SET search_path = public;/
        # What the superuser owned goes to the database's owner.
        /^-- Name: .*; Owner: postgres$/,/ OWNER TO postgres;$/ s/^\(ALTER .* OWNER TO\) postgres;$/\1 CURRENT_USER;/
        # Make each grant as its grantor, by SET ROLE. Among an object's grants, the hold space has the one for its owner.
        /^-- Name: .*; Type: ACL; .*; Owner: / { s/.*; Owner: //; s/^postgres$/none/; s/"/""/g; s/.*/SET ROLE "&";/; h; b }
        x; /^$/ { x; b }; x
        s/^SET SESSION AUTHORIZATION /SET ROLE /
        /^RESET SESSION AUTHORIZATION;$/ g
        /^-- Name: .*; Type: .*; Owner: / { z; h; s/^/RESET ROLE;/ }
        SED
        sed --file "$work/parts.sed" |
          split --separator '\0' --lines 1 --numeric-suffixes --suffix-length 6 --filter load - chandler-restore- &&
          [ -z "$(admin <<<'SELECT stage FROM databases EXCEPT SELECT datname FROM pg_database')" ] ||
          fail "the dump is incomplete or could not be loaded; nothing has changed"

        replaced=$(sql --command "SELECT array_agg(oid) FROM pg_database
          WHERE datname NOT IN ('postgres', 'template0', 'template1') AND datname !~ '^chandler-restore-'")
        admin --set replaced="${replaced:-{\}}" <<'SQL' &
        BEGIN;
        SELECT format('ALTER DATABASE %I RENAME TO %I', datname, 'chandler-restore-old-' || oid) FROM pg_database WHERE oid = ANY (:'replaced') \gexec
        SELECT format('ALTER DATABASE %I RENAME TO %I', stage, name), format('COMMENT ON DATABASE %I IS %L', name, comment),
          format('ALTER DATABASE %I CONNECTION LIMIT %s IS_TEMPLATE %s', name, connections, template::text) FROM databases \gexec
        SELECT format('SET ROLE %I', coalesce((SELECT name FROM ordinary WHERE name = grantor), 'none')),
          format('GRANT %s ON DATABASE %I TO %I %s', privilege, name, CASE grantee WHEN 'postgres' THEN owner ELSE grantee END,
            CASE WHEN grantable THEN 'WITH GRANT OPTION' END), 'RESET ROLE'
        FROM databases, jsonb_to_recordset(grants) g (grantor text, grantee text, privilege text, grantable bool)
        WHERE privilege IN ('CONNECT', 'CREATE', 'TEMPORARY') \gexec

        -- Roles that were here keep their passwords. A user whom only the source's spec lists gets one on joining this spec.
        SELECT format('ALTER ROLE %I %s PASSWORD %L', name, CASE WHEN login THEN 'LOGIN' END, password) || coalesce(' VALID UNTIL ' || quote_literal(expires), ''),
          format('COMMENT ON ROLE %I IS %L', name, CASE WHEN managed THEN 'managed by the chart' END)
        FROM roles JOIN ordinary USING (name) WHERE shobj_description(oid, 'pg_authid') = 'made by an unfinished restore' \gexec
        SELECT format('GRANT %I TO %I', g.name, r.name) FROM roles r JOIN ordinary USING (name) JOIN ordinary g ON g.name = ANY (r.groups)
        WHERE NOT pg_has_role(r.name, g.name, 'MEMBER') \gexec

        -- The settings that any user may change come from the dump, and the others stay. ALTER ... SET would quote lists anew.
        CREATE TEMP VIEW allowed AS SELECT name FROM pg_settings WHERE context = 'user' UNION SELECT 'role';
        CREATE TEMP TABLE settings (setdatabase oid, setrole oid, setting text);
        WITH old AS (DELETE FROM pg_db_role_setting WHERE setdatabase = 0 AND setrole IN (SELECT oid FROM roles JOIN ordinary USING (name)) RETURNING *)
        INSERT INTO settings SELECT 0, setrole, setting FROM old, unnest(setconfig) setting WHERE split_part(setting, '=', 1) NOT IN (TABLE allowed);
        DELETE FROM pg_db_role_setting WHERE setdatabase IN (SELECT oid FROM pg_database JOIN databases ON name = datname);
        INSERT INTO settings SELECT coalesce(d.oid, 0), coalesce(r.oid, 0), setting
        FROM dump, jsonb_to_recordset(dump -> 'settings') s (role text, database text, setting text)
          LEFT JOIN ordinary r ON r.name = s.role LEFT JOIN (pg_database d JOIN databases ON name = datname) ON datname = s.database
        WHERE split_part(setting, '=', 1) IN (TABLE allowed) AND coalesce(d.oid, r.oid) IS NOT NULL
          AND (s.role IS NULL) = (r.oid IS NULL) AND (s.database IS NULL) = (d.oid IS NULL);
        INSERT INTO pg_db_role_setting SELECT setdatabase, setrole, array_agg(setting) FROM settings GROUP BY 1, 2;
        COMMIT;
        SQL
        swap=$!
        # A rename keeps new sessions out, and waits five seconds for the others to end.
        while kill -0 "$swap" 2>/dev/null; do
          sql --set replaced="${replaced:-{\}}" >/dev/null <<'SQL' || true
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datid = ANY (:'replaced') OR datname ~ '^chandler-restore-';
        SQL
          sleep 0.1
        done
        wait "$swap" || fail "the restored databases could not be put in place"

        # The spec's databases must exist, with the spec's owners. The chart may be running the same SQL, or a newer one.
        for _ in 1 2 3 4 5; do
          provision=$(<"$SECRET_DIR/provision.sql")
          if sql <<<"$provision" >/dev/null && [ "$provision" = "$(<"$SECRET_DIR/provision.sql")" ]; then
            exit 0
          fi
        done
        fail "the data is restored, but the spec's users and databases could not be applied; restart the application"
      type: primary
    pause:
      values:
        paused: true
      when: self.highAvailability
    restart:
      stamp: restartedAt
      when: self.highAvailability
    rotate:
      stamp: rotatedAt
  release:
    chart:
      allowedVersions: 1.0.0 || 1.1.0 || 1.2.0 || 1.3.0
      name: postgres
      sourceRef:
        kind: HelmRepository
        name: chandler-catalog
      version: 1.3.0
    keepFields:
    - keepVolume
    prefix: postgres-
  requires:
  - message: highAvailability needs the CloudNativePG operator, which your provider
      has not installed
    resource: clusters.postgresql.cnpg.io
    when: self.highAvailability
  - chartVersions: '>=1.3.0'
    message: earlier charts have neither highAvailability nor external
    when: self.highAvailability || self.external
  - chartVersions: '>=1.3.0'
    message: earlier charts take size and memory only as whole numbers of Mi, Gi or
      Ti
    when: '!self.size.matches(''^[0-9]+[MGT]i$'') || !self.resources.memory.matches(''^[0-9]+[MGT]i$'')'
  reserves:
  - cpu: self.resources.cpu
    loadBalancers: 'self.external ? 1 : 0'
    memory: self.resources.memory
    storage: self.size
    storageClass: self.storageClass
    type: primary
  - count: self.replicas - 1
    cpu: self.resources.cpu
    memory: self.resources.memory
    storage: self.size
    storageClass: self.storageClass
    type: replica
  - count: 'self.highAvailability ? 1 : 0'
    cpu: '''10m'''
    memory: '''32Mi'''
    type: provisioner
  secrets:
    include:
    - resourceNames:
      - '{{ .release }}-credentials'
  services:
    include:
    - resourceNames:
      - '{{ .release }}-rw'
      - '{{ .release }}-ro'
      - '{{ .release }}-external'
