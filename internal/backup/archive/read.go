package archive

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// blockSize is how much of a stored dump is held back until it has been compared with the first reading.
const blockSize = 1 << 20

// Verified is a dump that has been read once, and found whole.
//
// A dump is too large to keep between that reading and the restore, and the store may answer differently the second
// time. So the hash of each block is kept, and no byte is handed on that the first reading did not have.
type Verified struct {
	archive Archive
	path    Path
	size    int64
	blocks  [][sha256.Size]byte
}

// Verify reads all of a dump, and checks that it has its checksum and can be decrypted and decompressed.
func (a Archive) Verify(ctx context.Context, path Path, want chandlerv1.BackupContent) (*Verified, error) {
	if err := a.checkSize(ctx, path, want.Size); err != nil {
		return nil, err
	}
	v := &Verified{archive: a, path: path, size: want.Size}
	whole, plain := sha256.New(), &counter{out: io.Discard}
	err := v.read(ctx, plain, func(block []byte) error {
		whole.Write(block)
		v.blocks = append(v.blocks, sha256.Sum256(block))
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case checksum(whole) != want.Checksum || plain.size != want.DumpSize:
		return nil, fmt.Errorf("%w: it does not match its checksum", ErrDamaged)
	}
	return v, nil
}

// Copy reads the dump again, and writes it to out.
func (v *Verified) Copy(ctx context.Context, out io.Writer) error {
	rest := v.blocks
	return v.read(ctx, out, func(block []byte) error {
		if sha256.Sum256(block) != rest[0] {
			return fmt.Errorf("%w: it has changed since it was checked", ErrDamaged)
		}
		rest = rest[1:]
		return nil
	})
}

// read writes the dump to out. Each stored block has to pass inspect first.
func (v *Verified) read(ctx context.Context, out io.Writer, inspect func([]byte) error) error {
	file, err := v.archive.Store.Get(ctx, v.path.Dump())
	if err != nil {
		return err
	}
	defer file.Close()
	blocks := &blockReader{ctx: ctx, file: file, left: v.size, buffer: make([]byte, blockSize), inspect: inspect}
	decrypted, err := age.Decrypt(blocks, v.archive.Keys.identities...)
	if err != nil {
		return blocks.explain(err)
	}
	plain, err := zstd.NewReader(decrypted, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8*windowSize))
	if err != nil {
		return err
	}
	defer plain.Close()
	if _, err := plain.WriteTo(out); err != nil {
		return blocks.explain(err)
	}
	return nil
}

// blockReader reads a file of a known size in whole blocks.
type blockReader struct {
	ctx     context.Context
	file    io.Reader
	left    int64
	inspect func([]byte) error

	buffer, unread []byte
	err            error
}

func (b *blockReader) Read(p []byte) (int, error) {
	if len(b.unread) == 0 && b.err == nil {
		if b.left == 0 {
			return 0, io.EOF
		}
		b.unread, b.err = b.next()
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, b.err
}

func (b *blockReader) next() ([]byte, error) {
	if err := b.ctx.Err(); err != nil {
		return nil, err
	}
	block := b.buffer[:min(blockSize, b.left)]
	if _, err := io.ReadFull(b.file, block); err != nil {
		return nil, fmt.Errorf("reading from the store: %w", err)
	}
	if err := b.inspect(block); err != nil {
		return nil, err
	}
	b.left -= int64(len(block))
	return block, nil
}

// explain returns the cause of an error in decoding: the store's, if there was one, and else the content.
func (b *blockReader) explain(err error) error {
	if b.err != nil {
		return b.err
	}
	return unreadable(err)
}
