# Runs a sentinel. Its configuration file is also its memory, and lives on its volume.
set -euf
. "$CONFIG_DIR/common.sh"

conf=$DATA_DIR/sentinel.conf
umask 077
{
  printf '%s\n' "dir $DATA_DIR" "bind $LISTEN_ADDRESS" "port $SENTINEL_PORT" "requirepass $(quoted_password)" \
    "sentinel resolve-hostnames yes" "sentinel announce-hostnames yes" "sentinel announce-ip $SELF"
  # Keep what the sentinel has learned, and write every setting afresh.
  grep -sE '^sentinel (monitor|myid|[a-z]+-epoch|known-[a-z]+) ' "$conf" ||
    echo "sentinel monitor mymaster $FIRST_MASTER $REDIS_PORT 2"
  printf '%s\n' "sentinel auth-pass mymaster $(quoted_password)" \
    "sentinel down-after-milliseconds mymaster 5000" "sentinel failover-timeout mymaster 15000"
} >"$conf.new"
mv "$conf.new" "$conf"
exec redis-server "$conf" --sentinel
