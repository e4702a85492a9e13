package store

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"testing"
	"testing/iotest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVolume(t *testing.T) {
	dir := t.TempDir()
	if _, err := OpenVolume(filepath.Join(dir, "unmounted")); err == nil {
		t.Error("a missing directory opens")
	}
	s, err := OpenVolume(dir)
	must(t, err)
	defer s.Close()
	if err := s.Put(t.Context(), "../outside", bytes.NewReader(nil), 0); err == nil {
		t.Error("a name leads out of the directory")
	}
	testStore(t, s)
}

func testStore(t *testing.T, s Store) {
	ctx, content := t.Context(), make([]byte, 2*firstPartSize+1)
	_, _ = rand.Read(content)
	const name, limit = "ns/uid/file", 1 << 30
	list := func(folder string) []File {
		files, err := s.List(ctx, folder)
		must(t, err)
		return files
	}
	for _, size := range []int{1, firstPartSize, len(content)} {
		must(t, s.Put(ctx, name, bytes.NewReader(content[:size]), limit))
		file, err := s.Get(ctx, name)
		must(t, err)
		got, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		if stored, err := s.Size(ctx, name); err != nil || stored != int64(size) || !bytes.Equal(got, content[:size]) {
			t.Errorf("of %d bytes, %d came back and %d are stored (%v)", size, len(got), stored, err)
		}
		if files := list("ns/uid"); len(files) != 1 || files[0].Name != name || files[0].Size != int64(size) || files[0].Unfinished || list("ns/ui") != nil {
			t.Errorf("the folder holds %v", files)
		}
		must(t, s.Remove(ctx, name))
	}

	for _, size := range []int{10, firstPartSize + 10} {
		if err := s.Put(ctx, name, io.MultiReader(bytes.NewReader(content[:size]), iotest.ErrReader(io.ErrUnexpectedEOF)), limit); err == nil {
			t.Errorf("content that breaks after %d bytes is stored", size)
		}
		_, getErr := s.Get(ctx, name)
		if _, err := s.Size(ctx, name); !errors.Is(err, ErrNotFound) || !errors.Is(getErr, ErrNotFound) {
			t.Errorf("a broken upload gives %v and %v", err, getErr)
		}
	}
	if files := list("ns/uid"); len(files) != 1 || files[0].Name != name || !files[0].Unfinished {
		t.Errorf("a broken upload is listed as %v", files)
	}
	must(t, s.Remove(ctx, name))
	must(t, s.Remove(ctx, name))
	if files := list(""); files != nil {
		t.Errorf("the store still holds %v", files)
	}
}
