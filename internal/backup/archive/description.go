package archive

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const (
	// Format is the version of a backup's two files.
	Format = 1
	// maxDescription is above the size of any object that etcd holds.
	maxDescription = 4 << 20
)

// Description is all that a cluster needs to take a backup up.
type Description struct {
	Format int `json:"format"`
	// Path keeps files that were copied to another namespace's folder from counting there.
	Path Path `json:"path"`
	// Name is that of the ApplicationBackup.
	Name           string                          `json:"name"`
	ApplicationRef chandlerv1.ApplicationReference `json:"applicationRef"`

	chandlerv1.BackupContent
}

// Commit makes a backup of a dump that WriteDump has stored.
func (a Archive) Commit(ctx context.Context, d Description) error {
	d.Format = Format
	text, err := json.MarshalIndent(d, "", "  ")
	if err != nil {
		return err
	}
	sealed, err := age.EncryptReader(bytes.NewReader(text), a.Keys.recipients[0])
	if err != nil {
		return err
	}
	return a.Store.Put(ctx, d.Path.Description(), sealed, maxDescription)
}

// Describe reads the description of a backup, and checks that its dump is there at full size. It returns
// store.ErrNotFound unless there is such a backup.
func (a Archive) Describe(ctx context.Context, path Path) (*Description, error) {
	file, err := a.Store.Get(ctx, path.Description())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	sealed, err := io.ReadAll(io.LimitReader(file, maxDescription))
	if err != nil {
		return nil, err
	}
	plain, err := age.Decrypt(bytes.NewReader(sealed), a.Keys.identities...)
	if err != nil {
		return nil, unreadable(err)
	}
	text, err := io.ReadAll(plain)
	if err != nil {
		return nil, unreadable(err)
	}
	d, err := parseDescription(text, path)
	if err != nil {
		return nil, unreadable(err)
	}
	return d, a.checkSize(ctx, path, d.Size)
}

func parseDescription(text []byte, path Path) (*Description, error) {
	d := &Description{}
	err := json.Unmarshal(text, d)
	switch {
	case d.Format > Format:
		return nil, fmt.Errorf("it has format %d, and this release reads format %d", d.Format, Format)
	case err != nil:
		return nil, err
	case d.Format != Format || d.Application == nil || d.StartedAt == nil || d.Checksum == "":
		return nil, errors.New("its description is incomplete")
	case d.Path != path:
		return nil, errors.New("its description is that of another backup")
	}
	return d, nil
}

func (a Archive) checkSize(ctx context.Context, path Path, want int64) error {
	size, err := a.Store.Size(ctx, path.Dump())
	if err == nil && size != want {
		return fmt.Errorf("%w: the store holds %d of its %d bytes", ErrDamaged, size, want)
	}
	return err
}

// unreadable names an error in the content of a file.
func unreadable(err error) error {
	if _, wrongKey := errors.AsType[*age.NoIdentityMatchError](err); wrongKey {
		return ErrNoKey
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}
