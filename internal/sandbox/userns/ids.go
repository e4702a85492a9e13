// Package userns runs this program again as the first process and root of new namespaces, with no rights on the machine.
//
// For an ordinary user, that root is the user, and the other IDs are the user's subordinate ones. The machine's own
// root is never mapped: a kubelet that is root sets global sysctls and makes cgroups. Root gets an unused range instead.
package userns

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	osuser "os/user"
	"strconv"

	"github.com/moby/sys/user"
)

const (
	// idCount is how many IDs containers can use, up to and including nobody's.
	idCount = 65536
	// unusedIDs begins a range that neither useradd nor systemd hands out.
	unusedIDs = 0x70000000
	// insideVariable tells the second run of the program from the first.
	insideVariable = "CHANDLER_INSIDE_NAMESPACES"
)

// Inside reports whether this process was started by Rerun.
func Inside() bool { return os.Getenv(insideVariable) != "" && os.Getpid() == 1 }

// span maps count IDs, from inside on, to those from outside on.
type span struct{ inside, outside, count int64 }

// account is the user who starts the namespaces.
type account struct {
	name     string
	uid, gid int
}

func currentAccount() account {
	a := account{name: strconv.Itoa(os.Geteuid()), uid: os.Geteuid(), gid: os.Getegid()}
	if named, err := osuser.LookupId(a.name); err == nil {
		a.name = named.Username
	}
	return a
}

// mappings returns the mappings of users and of groups.
func (a account) mappings() (uids, gids []span, err error) {
	uids, uidErr := a.mapping("/etc/subuid", "--add-subuids", a.uid)
	gids, gidErr := a.mapping("/etc/subgid", "--add-subgids", a.gid)
	return uids, gids, errors.Join(uidErr, gidErr)
}

// mapping works from a file of subordinate IDs, to which usermod adds with the given flag. own is the account's own ID.
func (a account) mapping(path, flag string, own int) ([]span, error) {
	ranges, err := user.ParseSubIDFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if a.uid == 0 {
		for _, r := range ranges {
			overlaps := r.SubID < unusedIDs+idCount && unusedIDs < r.SubID+r.Count
			if overlaps && r.Name != a.name {
				return nil, fmt.Errorf("%s gives %s the IDs from %d on, which a sandbox of root's needs: run it as an ordinary user", path, r.Name, unusedIDs)
			}
		}
		return []span{{0, unusedIDs, idCount}}, nil
	}
	free := int64(100000)
	for _, r := range ranges {
		owned := r.Name == a.name || r.Name == strconv.Itoa(a.uid)
		if owned && r.Count >= idCount-1 {
			return []span{{0, int64(own), 1}, {1, r.SubID, idCount - 1}}, nil
		}
		free = max(free, r.SubID+r.Count)
	}
	return nil, fmt.Errorf("%s has no range of %d IDs for %s: sudo usermod %s %d-%d %s", path, idCount, a.name, flag, free, free+idCount-1, a.name)
}

// Give makes a file belong to the root of the namespaces that this process would start.
func Give(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Lchown(path, unusedIDs, unusedIDs)
}
