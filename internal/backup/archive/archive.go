package archive

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chandler-io/chandler/internal/backup/store"
)

// Errors that callers tell from those of the store.
var (
	ErrTooLarge = errors.New("the backup is too large")
	ErrNoKey    = errors.New("none of the location's keys opens the backup")
	ErrDamaged  = errors.New("the stored backup is damaged")
)

// Archive is the backups in one store. List and Remove need no keys.
type Archive struct {
	Store store.Store
	Keys  *Keys
}

// Entry is what a list shows of one backup, or of the remains of one.
type Entry struct {
	// Described is true for a backup that was completed.
	Described bool
	// HasDump is true if its dump is there, with Size. Written is its time, or else that of an unfinished upload.
	HasDump bool
	Size    int64
	Written time.Time
}

// List returns what is in a folder, or with "" in the whole store. It passes over files that are no part of a backup.
func (a Archive) List(ctx context.Context, folder string) (map[Path]Entry, error) {
	files, err := a.Store.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	entries := map[Path]Entry{}
	for _, file := range files {
		path, ours := pathOf(file.Name)
		if !ours {
			continue
		}
		entry := entries[path]
		switch {
		case file.Unfinished:
			entry.Written = cmp.Or(entry.Written, file.Modified)
		case file.Name == path.Description():
			entry.Described = true
		default:
			entry.HasDump, entry.Size, entry.Written = true, file.Size, file.Modified
		}
		entries[path] = entry
	}
	return entries, nil
}

// Remove deletes a backup, or what has been written of it.
func (a Archive) Remove(ctx context.Context, path Path) error {
	if err := a.Store.Remove(ctx, path.Description()); err != nil {
		return err
	}
	return a.Store.Remove(ctx, path.Dump())
}
