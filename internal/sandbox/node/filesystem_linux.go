package node

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// fileSystemOf describes the file system in which an absolute path is, or would be made.
func fileSystemOf(path string) fileSystem {
	var stat unix.Statfs_t
	for unix.Statfs(path, &stat) != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	found := fileSystem{restricted: stat.Flags&(unix.ST_NOSUID|unix.ST_NODEV) != 0}
	switch stat.Type {
	case unix.NFS_SUPER_MAGIC, unix.ECRYPTFS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.V9FS_MAGIC:
		found.unfit = "cannot hold containers' overlay mounts, as NFS, eCryptfs, 9p and an overlay itself cannot"
	}
	if stat.Flags&unix.ST_NOEXEC != 0 {
		found.unfit = "is mounted noexec"
	}
	return found
}
