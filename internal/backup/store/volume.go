package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// unfinishedSuffix ends the name of a file until all of it is on the disk.
const unfinishedSuffix = ".unfinished"

type volume struct{ root *os.Root }

// OpenVolume returns a directory as a store. It does not create it: one that is missing is a volume that is not mounted.
func OpenVolume(dir string) (Store, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("volume.path: %w", err)
	}
	return volume{root}, nil
}

func (v volume) Close() { _ = v.root.Close() }

func (v volume) Put(_ context.Context, name string, content io.Reader, _ int64) error {
	if err := v.root.MkdirAll(path.Dir(name), 0o770); err != nil {
		return err
	}
	file, err := v.root.OpenFile(name+unfinishedSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o660)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := v.root.Rename(name+unfinishedSuffix, name); err != nil {
		return err
	}
	return v.syncFolders(name)
}

// syncFolders makes a name, and those of the folders above it, survive a power cut.
func (v volume) syncFolders(name string) error {
	for name != "." {
		name = path.Dir(name)
		folder, err := v.root.Open(name)
		if err != nil {
			return err
		}
		if err := errors.Join(folder.Sync(), folder.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (v volume) Get(_ context.Context, name string) (io.ReadCloser, error) {
	file, err := v.root.Open(name)
	if err != nil {
		return nil, volumeError(err)
	}
	return file, nil
}

func (v volume) Size(_ context.Context, name string) (int64, error) {
	info, err := v.root.Stat(name)
	if err != nil {
		return 0, volumeError(err)
	}
	return info.Size(), nil
}

func (v volume) List(_ context.Context, folder string) (files []File, err error) {
	err = fs.WalkDir(v.root.FS(), cmp.Or(folder, "."), func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return ignoreMissing(err)
		case name == "lost+found" && entry.IsDir(): // only root may read it
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return ignoreMissing(err)
		}
		name, unfinished := strings.CutSuffix(name, unfinishedSuffix)
		files = append(files, File{Name: name, Size: info.Size(), Modified: info.ModTime(), Unfinished: unfinished})
		return nil
	})
	return files, err
}

func (v volume) Remove(_ context.Context, name string) error {
	return errors.Join(ignoreMissing(v.root.Remove(name+unfinishedSuffix)), ignoreMissing(v.root.Remove(name)))
}

func volumeError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotFound
	}
	return err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
