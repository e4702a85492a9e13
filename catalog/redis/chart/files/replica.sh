# Runs a server, as the master or as a replica, whichever most sentinels say.
set -euf
. "$CONFIG_DIR/common.sh"

# agreed_master prints the host that at least two sentinels name.
agreed_master() {
  for sentinel in $SENTINELS; do
    ask "$sentinel" "$SENTINEL_PORT" sentinel get-master-addr-by-name mymaster | sed -n '1{/^[a-z0-9.-]\{1,\}$/p;}'
  done | sort | uniq -d
}

# replica_has_data succeeds if a replica that the sentinels know holds any key.
replica_has_data() {
  for replica in $(for sentinel in $SENTINELS; do
    ask "$sentinel" "$SENTINEL_PORT" sentinel replicas mymaster | sed -n '/^ip$/{n;p;}'
  done | sort -u); do
    ask "$replica" "$REDIS_PORT" info keyspace | grep -q '^db' && return
  done
  return 1
}

while :; do
  master=$(agreed_master)
  if [ -z "$master" ]; then
    echo "waiting for the sentinels to agree on a master"
  elif [ "$master" = "$SELF" ] && [ ! -d "$DATA_DIR/appendonlydir" ] && replica_has_data; then
    # An empty master would empty its replicas. While it stays away, the sentinels promote one of them.
    echo "this volume is empty; waiting for a replica to take over"
  else
    break
  fi
  sleep 1
done

# Sentinels make a server rewrite its configuration, so it gets a copy that it can write.
umask 077
{
  cat "$CONFIG_DIR/redis.conf"
  printf '%s\n' "dir $DATA_DIR" "bind $LISTEN_ADDRESS" "port $REDIS_PORT" "replica-announce-ip $SELF" \
    "requirepass $(quoted_password)" "masterauth $(quoted_password)"
  [ "$master" = "$SELF" ] || echo "replicaof $master $REDIS_PORT"
} >"$RUN_DIR/redis.conf"
exec redis-server "$RUN_DIR/redis.conf"
