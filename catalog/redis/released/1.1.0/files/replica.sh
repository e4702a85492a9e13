# Runs a server, as the master or as a replica, whichever most sentinels say.
set -euf
. "$CONFIG_DIR/common.sh"

# agreed_master prints the host that at least two sentinels name.
agreed_master() {
  for sentinel in $SENTINELS; do
    ask "$sentinel" "$SENTINEL_PORT" sentinel get-master-addr-by-name mymaster | sed -n '1{/^[a-z0-9.-]\{1,\}$/p;}'
  done | sort | uniq -d
}

# is_empty succeeds if a server answers, has read its volume, and holds no key.
is_empty() {
  [ "$(ask "$1" "$REDIS_PORT" info | grep -E '^(loading|db[0-9]+):')" = loading:0 ]
}

# replicas_are_empty succeeds if each replica that the sentinels know is shown to be empty. They know none
# on a first start. They never forget one that was scaled away, so only the present servers count.
replicas_are_empty() {
  known=$(for sentinel in $SENTINELS; do
    ask "$sentinel" "$SENTINEL_PORT" sentinel replicas mymaster | sed -n '1s/.*/answered/p; /^ip$/{n;p;}'
  done)
  [ "$(echo "$known" | grep -cx answered)" -ge 2 ] || return 1
  for replica in $(echo "$known" | grep -xFf "$CONFIG_DIR/servers" | sort -u); do
    [ "$replica" = "$SELF" ] || is_empty "$replica" || return 1
  done
}

while :; do
  master=$(agreed_master)
  if [ -z "$master" ]; then
    echo "waiting for the sentinels to agree on a master"
  elif [ "$master" = "$SELF" ] && [ ! -d "$DATA_DIR/appendonlydir" ] && ! replicas_are_empty; then
    # An empty master would empty its replicas. While it stays away, the sentinels promote one of them.
    echo "this volume is empty; waiting for a replica to take over, or for all to answer that they are empty"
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
