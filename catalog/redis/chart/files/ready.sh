# Succeeds once this pod can do its part in a failover, so that a rolling restart never outruns that.
set -eu
. "$CONFIG_DIR/common.sh"

# is_known succeeds once two sentinels have had this server on their lists. They hear of a replica only from the master,
# which they ask every 10 s. They do not forget it, so from then on it stays ready while they are down.
is_known() {
  [ ! -e "$RUN_DIR/known" ] || return 0
  # The sentinels may have moved on from this pod's password.
  REDISCLI_AUTH=$(cat "$SECRET_DIR/password")
  knowing=0
  for sentinel in $SENTINELS; do
    if lists_self "$sentinel"; then knowing=$((knowing + 1)); fi
    if [ "$knowing" = 2 ]; then
      touch "$RUN_DIR/known"
      return
    fi
  done
  return 1
}

# lists_self asks a sentinel that does not answer only once, to stay within the probe's time.
lists_self() {
  named=$(master_named_by "$1")
  [ -n "$named" ] || return 1
  [ "$named" = "$SELF" ] || entry ip "$(ask "$1" "$SENTINEL_PORT" sentinel replicas mymaster)" | grep -qxF -e "$SELF"
}

# A server that an earlier chart started has no such file, and nothing that would raise its priority.
barred=never
if [ -f "$RUN_DIR/password" ]; then
  REDISCLI_AUTH=$(cat "$RUN_DIR/password") barred=0
fi

if [ "$1" = sentinel ]; then
  ask "$SELF" "$SENTINEL_PORT" sentinel ckquorum mymaster | grep -q '^OK'
else
  state=$(ask "$SELF" "$REDIS_PORT" info replication)
  echo "$state" | grep -qxE 'role:master|master_link_status:up' &&
    [ "$(field slave_priority "$state")" != "$barred" ] &&
    [ "$(ask "$SELF" "$REDIS_PORT" ping)" = PONG ] &&
    is_known
fi
