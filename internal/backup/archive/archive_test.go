package archive

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/store"
)

const mine, theirs Path = "acme/1/postgres.db.20261103T023000Z.a", "other/2/postgres.db.20261103T023000Z.b"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	Archive
	t   *testing.T
	dir string
	key []byte
}

func newFixture(t *testing.T) fixture {
	f := fixture{t: t, dir: t.TempDir()}
	var err error
	f.key, err = NewKey()
	must(t, err)
	f.Keys, err = ParseKeys(f.key)
	must(t, err)
	f.Store, err = store.OpenVolume(f.dir)
	must(t, err)
	t.Cleanup(f.Store.Close)
	return f
}

func random(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data)
	return data
}

func writes(data []byte, end error) Dump {
	return func(_ context.Context, out io.Writer) error {
		_, err := out.Write(data)
		return errors.Join(err, end)
	}
}

func (f fixture) backUp(at Path, data []byte) chandlerv1.BackupContent {
	content, err := f.WriteDump(f.t.Context(), at, 1<<30, writes(data, nil))
	must(f.t, err)
	content.StartedAt, content.Application = new(metav1.Now()), &chandlerv1.BackedUpApplication{}
	must(f.t, f.Commit(f.t.Context(), Description{Path: at, BackupContent: content}))
	return content
}

func (f fixture) read(name string) []byte {
	content, err := os.ReadFile(filepath.Join(f.dir, name))
	must(f.t, err)
	return content
}

func (f fixture) write(name string, content []byte) {
	must(f.t, os.WriteFile(filepath.Join(f.dir, name), content, 0o600))
}

func TestADumpComesBack(t *testing.T) {
	f := newFixture(t)
	for _, data := range [][]byte{nil, []byte("x"), random(3 * blockSize), make([]byte, 20*blockSize)} {
		f.backUp(mine, data)
		description, err := f.Describe(t.Context(), mine)
		must(t, err)
		verified, err := f.Verify(t.Context(), mine, description.BackupContent)
		must(t, err)
		var got bytes.Buffer
		must(t, verified.Copy(t.Context(), &got))
		if !bytes.Equal(got.Bytes(), data) {
			t.Errorf("%d bytes came back as %d others", len(data), got.Len())
		}
	}
}

func TestAPartIsNeverStored(t *testing.T) {
	broke := errors.New("broke")
	for want, dump := range map[error]Dump{
		broke:       writes(random(blockSize), broke),
		io.EOF:      func(context.Context, io.Writer) error { return io.EOF },
		ErrTooLarge: writes(random(3*blockSize), nil),
	} {
		f := newFixture(t)
		if _, err := f.WriteDump(t.Context(), mine, 2*blockSize, dump); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		if entries, err := f.List(t.Context(), ""); err != nil || entries[mine].HasDump {
			t.Errorf("after %v the store holds %v (%v)", want, entries, err)
		}
	}
}

func TestAFailedStoreEndsASilentDump(t *testing.T) {
	f := newFixture(t)
	f.write("acme", nil) // where a folder has to go
	_, err := f.WriteDump(t.Context(), mine, 1<<20, func(ctx context.Context, _ io.Writer) error {
		<-ctx.Done()
		return ctx.Err()
	})
	if _, ofStore := errors.AsType[*os.PathError](err); !ofStore {
		t.Errorf("got %v, want the store's error", err)
	}
}

func TestNoChangedByteIsHandedOn(t *testing.T) {
	f, data := newFixture(t), random(3*blockSize)
	content := f.backUp(mine, data)
	f.backUp(theirs, random(len(data)))
	whole := f.read(mine.Dump())
	flipped := slices.Clone(whole)
	flipped[2*blockSize] ^= 1
	for name, changed := range map[string][]byte{"a flipped bit": flipped, "a cut": whole[:2*blockSize], "another's backup": f.read(theirs.Dump())} {
		f.write(mine.Dump(), whole)
		verified, err := f.Verify(t.Context(), mine, content)
		must(t, err)
		f.write(mine.Dump(), changed)
		var got bytes.Buffer
		if err := verified.Copy(t.Context(), &got); err == nil || !bytes.HasPrefix(data, got.Bytes()) {
			t.Errorf("%s after the check gives %v, and %d bytes", name, err, got.Len())
		}
		if _, err := f.Verify(t.Context(), mine, content); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s before the check gives %v", name, err)
		}
	}
}

func TestADescriptionCountsOnlyInItsPlace(t *testing.T) {
	f := newFixture(t)
	f.backUp(mine, nil)
	f.backUp(theirs, nil)
	f.write(mine.Description(), f.read(theirs.Description()))
	if _, err := f.Describe(t.Context(), mine); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
	if _, err := parseDescription([]byte(`{"format": 2, "path": 1}`), mine); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a later format gives %v", err)
	}
}

func TestOlderKeysStillOpen(t *testing.T) {
	f, next := newFixture(t), newFixture(t)
	content := f.backUp(mine, []byte("data"))
	f.Keys = next.Keys
	if _, err := f.Verify(t.Context(), mine, content); !errors.Is(err, ErrNoKey) {
		t.Errorf("another key gives %v", err)
	}
	var err error
	f.Keys, err = ParseKeys(slices.Concat([]byte("# comment\n"), next.key, f.key))
	must(t, err)
	_, err = f.Verify(t.Context(), mine, content)
	must(t, err)
	if f.Keys.ID() != next.Keys.ID() || !f.Keys.Has(content.KeyID) {
		t.Errorf("the keys are %v", f.Keys.IDs())
	}
}

func TestTheLongestPathParses(t *testing.T) {
	const uid = "0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"
	long := strings.Repeat("x", 63)
	made := NewPath(Folder(long, uid), chandlerv1.ApplicationReference{Kind: strings.ToUpper(long), Name: long}, time.Now(), uid)
	if got, ok := pathOf(made.Dump()); !ok || got != made || got.Folder() != Folder(long, uid) {
		t.Errorf("%s gives %s, %t", made, got, ok)
	}
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{string(mine), "acme/1/../../other/2/x", "acme/1/..", "/acme/1/x", "acme/1/x\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, ok := ParsePath(text); ok && (path.Clean(text) != text || !filepath.IsLocal(text) || strings.Count(text, "/") != 2) {
			t.Errorf("%q is accepted", text)
		}
	})
}

func FuzzParseDescription(f *testing.F) {
	f.Add(`{"format": 1, "path": "` + string(mine) + `", "checksum": "x", "startedAt": "2026-11-03T02:30:00Z", "application": {}}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := parseDescription([]byte(text), mine); err == nil && (d.Path != mine || d.Application == nil || d.StartedAt == nil) {
			t.Errorf("%q is accepted", text)
		}
	})
}
