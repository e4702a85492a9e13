package archive

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// windowSize is that of "zstd -1", roughly. It bounds the memory of a backup and of a restore.
const windowSize = 1 << 20

// Each side of the pipe between a dump and the store ends the other with one of these.
var (
	errStoreStopped = errors.New("the store has stopped reading")
	errDumpFailed   = errors.New("the dump has failed")
)

// Dump writes data to out, and returns nil only if that was all of it. It must return soon after ctx has ended.
type Dump func(ctx context.Context, out io.Writer) error

// WriteDump stores a dump in at most maxSize bytes, and returns its sizes, checksum and key. It is no backup until
// Commit. After an error the caller has to Remove what is left.
func (a Archive) WriteDump(ctx context.Context, path Path, maxSize int64, dump Dump) (chandlerv1.BackupContent, error) {
	dumpCtx, stopDump := context.WithCancelCause(ctx)
	defer stopDump(nil)
	reader, writer := io.Pipe()
	stored := make(chan error, 1)
	go func() {
		stored <- a.Store.Put(ctx, path.Dump(), reader, maxSize)
		stopDump(errStoreStopped)
		reader.CloseWithError(errStoreStopped)
	}()
	sealed := &meter{out: writer, hash: sha256.New(), limit: maxSize}
	dumpSize, err := a.seal(dumpCtx, sealed, dump)
	storeFailedFirst := errors.Is(context.Cause(dumpCtx), errStoreStopped)
	if err != nil {
		writer.CloseWithError(errDumpFailed) // and not err, which might be io.EOF
	}
	_ = writer.Close() // the first close counts
	if storeErr := <-stored; err == nil || storeFailedFirst {
		err = storeErr
	}
	if err == nil {
		err = a.checkSize(ctx, path, sealed.size)
	}
	return chandlerv1.BackupContent{Size: sealed.size, DumpSize: dumpSize, Checksum: checksum(sealed.hash), KeyID: a.Keys.ID()}, err
}

// seal compresses and encrypts a dump, and returns its size. The ends of both formats are written only for a whole dump.
func (a Archive) seal(ctx context.Context, out io.Writer, dump Dump) (int64, error) {
	encrypted, err := age.Encrypt(out, a.Keys.recipients[0])
	if err != nil {
		return 0, err
	}
	compressed, err := zstd.NewWriter(encrypted, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(windowSize),
		zstd.WithEncoderConcurrency(2), zstd.WithZeroFrames(true))
	if err != nil {
		return 0, err
	}
	defer compressed.Reset(nil) // waits for its goroutines
	plain := &counter{out: compressed}
	if err := dump(ctx, plain); err != nil {
		return 0, err
	}
	if err := compressed.Close(); err != nil {
		return 0, err
	}
	return plain.size, encrypted.Close()
}

type counter struct {
	out  io.Writer
	size int64
}

func (c *counter) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	return c.out.Write(p)
}

// meter counts and hashes what passes, up to a limit.
type meter struct {
	out         io.Writer
	hash        hash.Hash
	size, limit int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	if m.size > m.limit {
		return 0, ErrTooLarge
	}
	m.hash.Write(p)
	return m.out.Write(p)
}

func checksum(h hash.Hash) string { return fmt.Sprintf("sha256:%x", h.Sum(nil)) }
