# Shared by the other scripts.

REDISCLI_AUTH=$(cat "$SECRET_DIR/password")
export REDISCLI_AUTH

# quoted_password prints the password for a configuration file, with every byte escaped.
quoted_password() {
  printf '"%s"' "$(printf %s "$REDISCLI_AUTH" | od -An -v -tx1 | tr -d ' \n' | sed 's/../\\x&/g')"
}

# ask sends a command to a host and port, and prints nothing if there is no answer.
ask() {
  host=$1 port=$2
  shift 2
  timeout 3 redis-cli --raw -h "$host" -p "$port" "$@" 2>/dev/null | tr -d '\r'
}
