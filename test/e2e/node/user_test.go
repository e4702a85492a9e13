package node

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

const nobody = 65534

// asNobody runs chandler from the home in $1 as user nobody. The mounts are in a namespace of their own:
// they give that user subordinate IDs, and show it files that may lie below root's home.
const asNobody = `set -e
home=$1 cache=$2 images=$3 program=$4
shift 4
mount --bind "$cache" "$home/cache/chandler"
mount --bind "$images" "$home/images"
mount --bind "$program" "$home/chandler"
mount --bind "$home/ids" /etc/subuid
mount --bind "$home/ids" /etc/subgid
cd "$home"
export HOME="$home" XDG_CACHE_HOME="$home/cache"
exec setpriv --reuid=65534 --regid=65534 --clear-groups "$home/chandler" "$@"`

// user is someone without root: whoever runs the tests, or nobody if that is root.
type user struct {
	home, images string
	// chandler is the command that runs chandler as this user.
	chandler []string
}

func ordinaryUser(t *testing.T) user {
	t.Helper()
	realNode.Get(t) // has built the programs, as nobody could not
	home, err := os.MkdirTemp("", "chandler-home-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	if os.Geteuid() != 0 {
		return user{home: home, images: testenv.RepoPath("bin", "images"), chandler: []string{testenv.Binary(t)}}
	}
	need.Program(t, "setpriv")
	need.Program(t, "newuidmap")
	cache, err := os.UserCacheDir()
	must(t, errors.Join(err, os.Chown(home, nobody, nobody),
		os.MkdirAll(filepath.Join(home, "cache", "chandler"), 0o755), os.Mkdir(filepath.Join(home, "images"), 0o755),
		os.WriteFile(filepath.Join(home, "chandler"), nil, 0o755),
		os.WriteFile(filepath.Join(home, "ids"), []byte("nobody:1879113728:65536\n"), 0o644)))
	return user{home: home, images: filepath.Join(home, "images"), chandler: []string{
		need.Program(t, "unshare"), "--mount", "sh", "-c", asNobody, "sh",
		home, filepath.Join(cache, "chandler"), testenv.RepoPath("bin", "images"), testenv.Binary(t),
	}}
}

func (u user) command(args ...string) testenv.Cmd {
	return testenv.Command(u.chandler[0], append(u.chandler[1:len(u.chandler):len(u.chandler)], args...)...)
}
