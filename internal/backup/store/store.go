// Package store keeps files in an S3 bucket or in a directory. It knows nothing of backups.
package store

import (
	"context"
	"errors"
	"io"
	"time"
)

// ErrNotFound means that the store has answered, and does not have the file.
var ErrNotFound = errors.New("no such file in the store")

// Store holds files, whose names are paths with slashes.
type Store interface {
	// Put writes a file of at most maxSize bytes. It appears only if content ends with io.EOF. After an error, or a
	// crash, an unfinished upload may be left for Remove.
	Put(ctx context.Context, name string, content io.Reader, maxSize int64) error
	// Get opens a file, or returns ErrNotFound.
	Get(ctx context.Context, name string) (io.ReadCloser, error)
	// Size returns the size of a file, or ErrNotFound.
	Size(ctx context.Context, name string) (int64, error)
	// List returns the files and the unfinished uploads at any depth below a folder. The top folder is "".
	List(ctx context.Context, folder string) ([]File, error)
	// Remove deletes a file and its unfinished uploads. Neither need exist.
	Remove(ctx context.Context, name string) error
	// Close frees what connections are open.
	Close()
}

// File is an entry of a list.
type File struct {
	Name     string
	Size     int64
	Modified time.Time
	// Unfinished is true for an upload that is under way, or was broken off. Its size may be unknown.
	Unfinished bool
}
