# Succeeds once this pod can do its part in a failover, so that a rolling restart never outruns that.
set -eu
. "$CONFIG_DIR/common.sh"

if [ "$1" = sentinel ]; then
  ask "$SELF" "$SENTINEL_PORT" sentinel ckquorum mymaster | grep -q '^OK'
else
  ask "$SELF" "$REDIS_PORT" info replication | grep -qxE 'role:master|master_link_status:up' &&
    [ "$(ask "$SELF" "$REDIS_PORT" ping)" = PONG ]
fi
