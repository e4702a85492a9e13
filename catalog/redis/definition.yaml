# Generated from kind.yaml by "make generate". DO NOT EDIT.
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: redis
spec:
  application:
    kind: Redis
    plural: redises
    singular: redis
    versions:
    - name: v1alpha1
      scale:
        specReplicasPath: .spec.replicas
      schema:
        default: {}
        description: Redis servers with three sentinels that replace a failed master,
          and one address that follows it.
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
          eviction:
            default: noeviction
            description: Which keys to drop when memory is full. With noeviction,
              writes fail instead.
            enum:
            - noeviction
            - allkeys-lru
            - allkeys-lfu
            - volatile-lru
            - volatile-lfu
            - volatile-ttl
            type: string
          external:
            default: false
            description: Add a load balancer, through which the networks in allowFrom
              can connect with TLS.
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
          replicas:
            default: 2
            description: Number of servers, the master included. Failover takes at
              least two.
            maximum: 10
            minimum: 1
            type: integer
          resources:
            default: {}
            description: What each server reserves, and the most it may use.
            properties:
              cpu:
                default: 250m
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
                default: 256Mi
                description: Memory, at least 64Mi. Data may fill 60% of it.
                maxLength: 24
                type: string
                x-chandler-quantity: true
                x-kubernetes-validations:
                - message: must be an amount of memory, such as 512Mi or 1.5Gi
                  rule: isQuantity(self) && quantity(self).isLessThan(quantity('1Pi'))
                - message: must be at least 64Mi
                  rule: '!isQuantity(self) || !quantity(self).isLessThan(quantity(''64Mi''))'
            type: object
          sentinelSize:
            default: 1Gi
            description: Size of each sentinel's volume. The platform fixes it.
            maxLength: 24
            type: string
            x-chandler-quantity: true
            x-kubernetes-validations:
            - message: must be a size of at least 1G, such as 10Gi or 500G
              rule: isQuantity(self) && !quantity(self).isLessThan(quantity('1G'))
                && quantity(self).isLessThan(quantity('1Ei'))
            - message: storage cannot shrink
              rule: '!isQuantity(self) || !isQuantity(oldSelf) || !quantity(self).isLessThan(quantity(oldSelf))'
          size:
            default: 2Gi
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
        type: object
        x-kubernetes-validations:
        - fieldPath: .allowFrom
          message: external needs the networks that may connect; 0.0.0.0/0 admits
            everyone
          rule: '!has(self.external) || !self.external || has(self.allowFrom) && size(self.allowFrom)
            > 0'
      served: true
      storage: true
  dashboard:
    category: Databases
    connect:
      command: REDISCLI_AUTH="$REDIS_PASSWORD" redis-cli -h 127.0.0.1 -p 16379
      forward: 16379:6379
    description: An in-memory key-value store with automatic failover
    icon: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTQiIGZpbGw9IiNiMDQxM2UiLz48ZyBmaWxsPSJub25lIiBzdHJva2U9IiNmZmYiIHN0cm9rZS13aWR0aD0iMyIgc3Ryb2tlLWxpbmVqb2luPSJyb3VuZCI+PHBhdGggZD0iTTM2IDExIDE4IDM2aDEybC0yIDE3IDE4LTI1SDM0eiIvPjwvZz48L3N2Zz4K
    keysOrder:
    - - spec
      - replicas
    - - spec
      - resources
    - - spec
      - size
    - - spec
      - eviction
    - - spec
      - storageClass
    plural: Redis
    singular: Redis
    tags:
    - database
    - cache
    weight: 20
  operations:
    backup:
      container: replica
      dump:
      - sh
      - -c
      - |
        set -euf
        . "$CONFIG_DIR/common.sh"
        fail() { echo "$1" >&2; exit 1; }
        info() { ask "$1" "${3:-$REDIS_PORT}" info | sed -n "s/^$2://p"; }
        # await SECONDS COMPLAINT COMMAND... repeats a command until it succeeds.
        await() {
          deadline=$(($(date +%s) + $1)) complaint=$2
          shift 2
          until "$@"; do
            [ "$(date +%s)" -lt "$deadline" ] || fail "$complaint"
            sleep 0.2
          done
        }
        agreed_master() {
          for sentinel in $SENTINELS; do
            ask "$sentinel" "$SENTINEL_PORT" sentinel get-master-addr-by-name mymaster | sed -n '1{/^[a-z0-9.-]\{1,\}$/p;}'
          done | sort | uniq -d
        }
        find_master() {
          master=$(agreed_master)
          [ -n "$master" ] && [ "$(info "$master" role)" = master ] && [ "$(info "$master" loading)" = 0 ]
        }

        # This pod's server saves the file, once it has all that the master had when the dump began.
        has_caught_up() {
          find_master || return 1
          history=$(info "$master" master_replid)
          if [ -z "$offset" ] || [ "$history" != "$measured" ]; then
            measured=$history offset=$(info "$master" master_repl_offset)
          fi
          reached=$(info "$SELF" master_repl_offset)
          [ -n "$history" ] && [ -n "$offset" ] && [ "$(info "$SELF" master_replid)" = "$history" ] && [ "${reached:--1}" -ge "$offset" ]
        }
        start_saving() {
          has_saved || return 1
          rm -f "$file" || fail "an earlier file is in the way"
          answer=$(ask "$SELF" "$REDIS_PORT" bgsave)
          case $answer in
          "Background saving started") ;;
          "" | LOADING* | *"in progress"* | *"child process is active"*) return 1 ;;
          *) fail "the server refused to save its data: $answer" ;;
          esac
        }
        has_saved() { [ "$(info "$SELF" rdb_bgsave_in_progress)" = 0 ]; }

        file=$DATA_DIR/dump.rdb offset= measured=
        exec 9>"$RUN_DIR/dump.lock"
        flock -w 1800 9 || fail "another dump is still running"
        await 60 "there is no master, or this server does not have its data" has_caught_up
        await 1800 "the server is too busy to save its data" start_saving
        await 1800 "the server did not finish saving its data" has_saved
        # Redis gives the file this name only once it is whole.
        [ -f "$file" ] || fail "the server could not save its data; its volume may be full"
        exec <"$file" 9>&-
        rm "$file"
        exec cat
      restore:
      - sh
      - -c
      - |
        set -euf
        . "$CONFIG_DIR/common.sh"
        fail() { echo "$1" >&2; exit 1; }
        info() { ask "$1" "${3:-$REDIS_PORT}" info | sed -n "s/^$2://p"; }
        # await SECONDS COMPLAINT COMMAND... repeats a command until it succeeds.
        await() {
          deadline=$(($(date +%s) + $1)) complaint=$2
          shift 2
          until "$@"; do
            [ "$(date +%s)" -lt "$deadline" ] || fail "$complaint"
            sleep 0.2
          done
        }
        agreed_master() {
          for sentinel in $SENTINELS; do
            ask "$sentinel" "$SENTINEL_PORT" sentinel get-master-addr-by-name mymaster | sed -n '1{/^[a-z0-9.-]\{1,\}$/p;}'
          done | sort | uniq -d
        }
        find_master() {
          master=$(agreed_master)
          [ -n "$master" ] && [ "$(info "$master" role)" = master ] && [ "$(info "$master" loading)" = 0 ]
        }

        # A running Redis loads a file only from its own master. So a temporary server, the source, plays the master's master.
        work=$RUN_DIR/restore source_port=$((REDIS_PORT + 1))

        check_file() {
          redis-check-rdb "$work/input" >"$work/report" 2>&1 || fail "the input is not a whole RDB file that this Redis can read; nothing was changed"
          ! grep -qE 'Selecting DB ID (1[6-9]|[2-9][0-9]|[0-9]{3,})$' "$work/report" || fail "the file has more than 16 databases; nothing was changed"
          # The figure includes buffers, so that of a full server is somewhat above its own limit.
          needed=$(sed -n "s/.*AUX FIELD used-mem = '\([0-9]\{1,18\}\)'$/\1/p" "$work/report" | tail -n 1)
          limit=$(info "$SELF" maxmemory)
          [ "${limit:-0}" = 0 ] || [ "${needed:-0}" -le $((limit + (8 << 20))) ] ||
            fail "the data needs $((needed >> 20))Mi and may fill $((limit >> 20))Mi; raise resources.memory; nothing was changed"
        }

        # has_history succeeds if a server holds the data with that replication ID, on its volume too.
        has_history() {
          [ "$(ask "$1" "$REDIS_PORT" info persistence replication |
            grep -cxE "master_replid:$2|role:master|master_link_status:up|loading:0|aof_rewrite_(in_progress|scheduled):0|aof_enabled:1|aof_last_bgrewrite_status:ok")" = 7 ]
        }
        all_have_history() {
          for server in $master $replicas; do has_history "$server" "$1" || return 1; done
        }
        is_calm() {
          for sentinel in $SENTINELS; do
            ask "$sentinel" "$SENTINEL_PORT" sentinel master mymaster | sed -n '/^flags$/{n;p;}'
          done >"$work/flags"
          ! grep -q failover_in_progress "$work/flags" && [ "$(grep -cx master "$work/flags")" -ge 2 ]
        }
        is_steady() {
          find_master && is_calm || return 1
          # After a change of replicas the list lags behind: it lacks new servers, and has some whose names have gone.
          replicas=$({
            for server in $(cat "$CONFIG_DIR/servers"); do ! getent hosts "$server" >/dev/null || echo "$server"; done
            ask "$master" "$REDIS_PORT" info replication | sed -n "s/^slave[0-9]*:ip=\([a-z0-9.-]*\),port=$REDIS_PORT,.*/\1/p"
          } | sort -u | grep -vxF -e "$master") || true
          all_have_history "$(info "$master" master_replid)"
        }
        set_priorities() {
          for server in $replicas; do ask "$server" "$REDIS_PORT" config set replica-priority "$1" >/dev/null; done
        }

        # Loading the file would take as much memory again as this pod's server has. So the source holds one key, and stalls
        # while it saves that for the master. swap_file puts the input in place of its file, and wakes it with a signal.
        start_source() {
          printf '%s\n' "dir $work" "bind $LISTEN_ADDRESS" "port $source_port" "requirepass $(quoted_password)" 'save ""' \
            "repl-diskless-sync no" "repl-timeout 1800" "rdb-key-save-delay 2000000000" >"$work/source.conf"
          redis-server "$work/source.conf" >"$work/source.log" 2>&1 9>&- &
          source=$!
          await 60 "the temporary server did not start; nothing was changed" has_key
        }
        has_key() { [ "$(ask "$SELF" "$source_port" set key value)" = OK ]; }
        is_stalled() {
          saver=$(find "$work" -name 'temp-*.rdb' | sed 's/.*temp-\([0-9]*\)\.rdb$/\1/')
          [ -n "$saver" ]
        }
        wake() { ! kill "$saver" 2>/dev/null; }
        swap_file() {
          await 60 "the master did not ask for the data; nothing was changed" is_stalled
          mv "$work/input" "$work/temp-$saver.rdb"
          await 60 "the temporary server did not send the data" wake
        }

        check_master() {
          current=$(agreed_master) run=$(info "$master" run_id)
          [ "${current:-$master}" = "$master" ] && [ "${run:-$first_run}" = "$first_run" ] ||
            fail "the master restarted or was replaced during the restore; restore again"
        }
        has_loaded() {
          check_master
          [ "$(info "$SELF" sync_full "$source_port")" != 2 ] || fail "the master could not load the data; its volume may be full"
          [ "$(info "$master" master_replid)" = "$loaded" ]
        }
        has_spread() {
          check_master
          [ "$(info "$master" master_replid2)" = "$loaded" ] && all_have_history "$(info "$master" master_replid)" && is_calm
        }
        # release ends the master's time as a replica, unless the sentinels have given its place to another.
        release() {
          state=$(ask "$master" "$REDIS_PORT" info replication)
          [ -n "$state" ] || return 1
          echo "$state" | grep -qx "master_port:$source_port" || return 0
          case $(agreed_master) in
          "$master") [ "$(ask "$master" "$REDIS_PORT" replicaof no one)" = OK ] ;;
          "") return 1 ;;
          esac
        }
        clean_up() {
          set +e
          if [ -n "$source" ]; then
            (await 20 "the master does not answer" release)
            set_priorities 100
            ask "$SELF" "$source_port" shutdown nosave now >/dev/null
            kill -KILL "$source" 2>/dev/null
            wait
          fi
          rm -rf "$work"
        }

        exec 9>"$RUN_DIR/restore.lock"
        flock -n 9 || fail "another restore is running"
        # A subshell goes on, and cleans up, if the caller's process is killed.
        (
          source=
          trap '' HUP PIPE
          trap clean_up EXIT
          umask 077
          rm -rf "$work"
          mkdir "$work"
          cat >"$work/input"
          check_file
          await 120 "there is no master, or not every replica follows it; nothing was changed" is_steady
          first_run=$(info "$master" run_id) evicted=$(info "$master" evicted_keys)
          start_source
          [ "$(ask "$master" "$REDIS_PORT" replicaof "$SELF" "$source_port")" = OK ] || fail "the master refused to take the data"
          # Sentinels replace a master that stays a replica for 25 s, unless every replica has priority 0.
          set_priorities 0
          swap_file
          loaded=$(info "$SELF" master_replid "$source_port")
          [ -n "$loaded" ] || fail "the temporary server has stopped"
          await 1800 "the master did not load the data" has_loaded
          await 60 "the master did not resume its role" release
          # Only then can neither a failover nor a restart bring the earlier data back.
          await 1800 "the data did not reach the volume of every server" has_spread
          [ "$(info "$master" evicted_keys)" = "$evicted" ] ||
            fail "the data is restored, but does not fit, and keys have been evicted; raise resources.memory and restore again"
        )
        echo "restored" >&2
      type: replica
    rotate:
      stamp: rotatedAt
  release:
    chart:
      allowedVersions: 1.0.0 || 1.1.0 || 1.2.0 || 1.3.0
      name: redis
      sourceRef:
        kind: HelmRepository
        name: chandler-catalog
      version: 1.3.0
    prefix: redis-
    values:
      sentinelSize: 1Gi
  requires:
  - chartVersions: '>=1.3.0'
    message: earlier charts do not have external
    when: self.external
  - chartVersions: '>=1.3.0'
    message: earlier charts take memory only as a whole number of Mi or Gi
    when: '!self.resources.memory.matches(''^[0-9]+[MG]i$'')'
  reserves:
  - count: self.replicas
    cpu: self.resources.cpu
    memory: self.resources.memory
    storage: self.size
    storageClass: self.storageClass
    type: replica
  - count: "3"
    cpu: '''50m'''
    loadBalancers: 'self.external ? 1 : 0'
    memory: '''64Mi'''
    storage: 'has(self.sentinelSize) ? self.sentinelSize : ''1Gi'''
    storageClass: self.storageClass
    type: sentinel
  secrets:
    include:
    - resourceNames:
      - '{{ .release }}-credentials'
  services:
    include:
    - resourceNames:
      - '{{ .release }}-sentinel'
      - '{{ .release }}-master'
      - '{{ .release }}-external'
