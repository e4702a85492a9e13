package redistest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const fill = `
redis.call('set', 'bytes\0\n\255', 'a\0b')
redis.call('set', 'expiring', 'x', 'pxat', '4102444800000')
redis.call('rpush', 'list', 'a', 'b')
redis.call('sadd', 'set', 1, 2)
redis.call('zadd', 'sorted', 1.5, 'a')
redis.call('xadd', 'stream', '1-1', 'f', 'v')
redis.call('select', 15)
redis.call('hset', 'hash', 'f', 'v')
return 'OK'`

// describe lists each key of each database with its type, the time at which it expires, and a digest of it and its value.
const describe = `#!lua flags=no-writes
local lines = {}
for db = 0, 15 do
  redis.call('select', db)
  for _, key in ipairs(redis.call('keys', '*')) do
    table.insert(lines, table.concat({db, redis.call('type', key).ok, redis.call('pexpiretime', key), redis.sha1hex(key .. redis.call('dump', key))}, ' '))
  end
end
table.sort(lines)
return lines`

// Fill gives the master keys of every type, in two databases, and returns their description.
func (r *Redis) Fill() string {
	r.t.Helper()
	master := r.Master()
	r.Want("OK", master, "eval", fill, "0")
	content, err := r.On(master, "eval", describe, "0")()
	metered.Must(r.t, err)
	metered.Must(r.t, testenv.Lacking(content, "0 string 4102444800000", "0 stream", "15 hash"))
	return content
}

// WantContent checks that each server holds exactly what Fill described, now.
func (r *Redis) WantContent(content string) {
	r.t.Helper()
	for _, server := range r.Servers {
		r.Want(content, server, "eval", describe, "0")
	}
}

// write adds numbers to a set on whichever server the sentinels name, and notes those that were acknowledged.
// It also notes when two servers are masters.
const write = `
cd /data
ask() {
  for password in $(cat passwords); do
    answer=$(REDISCLI_AUTH=$password timeout 2 redis-cli --raw "$@" 2>/dev/null)
    case $answer in NOAUTH*) ;; *) break ;; esac
  done
  echo "$answer"
}
masters() { for server in $SERVERS; do ask -h "$server" role; done | grep -cx master; }
n=0
until [ -e stop ]; do
  n=$((n + 1))
  master=$(ask -h "$SENTINEL" -p 26379 sentinel get-master-addr-by-name mymaster | head -n 1)
  [ "$(ask -h "$master" sadd written $n)" != 1 ] || echo $n >>acknowledged
  [ "$(masters)" -lt 2 ] || [ "$(masters)" -lt 2 ] || date >>split
  sleep 0.2
done
touch stopped`

// Writer is a client that keeps writing.
type Writer struct{ r *Redis }

// StartWriter returns once its first write has been acknowledged.
func (r *Redis) StartWriter() Writer {
	r.t.Helper()
	var hosts []string
	for _, server := range r.Servers {
		hosts = append(hosts, r.host(server))
	}
	w := Writer{r}
	w.shell(`rm -f stop stopped passwords; : >acknowledged; : >split`)
	w.Learn(r.Password)
	w.shell(`SERVERS=$1 SENTINEL=$2 sh -c "$3" >/dev/null 2>&1 &`, strings.Join(hosts, " "), r.App.Release()+"-sentinel", write)
	w.waitForAWrite()
	return w
}

func (w Writer) shell(script string, args ...string) string {
	w.r.t.Helper()
	out, err := w.r.client.Exec(w.r.t, append([]string{"sh", "-c", "cd /data; " + script, "sh"}, args...)...)
	metered.Must(w.r.t, err)
	return out
}

func (w Writer) waitForAWrite() {
	w.r.t.Helper()
	before := w.shell("cat acknowledged")
	testenv.Eventually(w.r.t, func() error {
		if w.shell("cat acknowledged") == before {
			return fmt.Errorf("%s takes no write", w.r.App.Name)
		}
		return nil
	})
}

// Learn gives it one more password to try.
func (w Writer) Learn(password string) {
	w.r.t.Helper()
	w.shell(`echo "$1" >>passwords`, password)
}

// Finish checks that writes still work, that each server gets all that were acknowledged, and that no two were masters.
func (w Writer) Finish() {
	t := w.r.t
	t.Helper()
	w.waitForAWrite()
	w.shell("touch stop; until [ -e stopped ]; do sleep 0.1; done")
	if times := w.shell("cat split"); times != "" {
		t.Errorf("there were two masters at:\n%s", times)
	}
	acknowledged := strings.Fields(w.shell("cat acknowledged"))
	t.Logf("%d writes were acknowledged, of %s", len(acknowledged), acknowledged[len(acknowledged)-1])
	for _, server := range w.r.Servers {
		testenv.Eventually(t, func() error {
			members, err := w.r.On(server, "smembers", "written")()
			held := strings.Fields(members)
			lost := slices.DeleteFunc(slices.Clone(acknowledged), func(n string) bool { return slices.Contains(held, n) })
			if err == nil && len(lost) > 0 {
				return fmt.Errorf("%s lacks the writes %s", server, lost)
			}
			return err
		})
	}
}
