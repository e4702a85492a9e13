package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"io"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	// Parts start at S3's least size, and double after every partsOfOneSize. So memory follows the size of the file,
	// and the 10,000 parts that S3 allows hold almost 5 TiB.
	firstPartSize, partsOfOneSize = 5 << 20, 1000
	// partTimeout ends an upload to a server that has stopped reading.
	partTimeout = 10 * time.Minute
)

// Put sends the parts itself. The library's own upload takes io.ErrUnexpectedEOF for the end of the content.
func (s *s3) Put(ctx context.Context, name string, content io.Reader, maxSize int64) error {
	first, ended, err := readPart(content, make([]byte, min(firstPartSize, maxSize+1)))
	switch {
	case err != nil:
		return err
	case ended:
		options := minio.PutObjectOptions{DisableContentSha256: true}
		_, err = s.core().PutObject(ctx, s.bucket, s.prefix+name, bytes.NewReader(first), int64(len(first)), contentMD5(first), "", options)
		return err
	case int64(len(first)) > maxSize:
		return errors.New("the file is larger than was announced")
	}
	u := &upload{s3: s, key: s.prefix + name}
	if u.id, err = s.core().NewMultipartUpload(ctx, s.bucket, u.key, minio.PutObjectOptions{}); err != nil {
		return err
	}
	if err := u.sendAll(ctx, first, content); err != nil {
		return err
	}
	_, err = s.core().CompleteMultipartUpload(ctx, s.bucket, u.key, u.id, u.parts, minio.PutObjectOptions{})
	return err
}

// upload is a multipart upload.
type upload struct {
	*s3
	key, id string
	parts   []minio.CompletePart
}

// sendAll sends a full part and then the rest. It reads each part while the one before is on its way.
func (u *upload) sendAll(ctx context.Context, part []byte, rest io.Reader) error {
	spare, sent := make([]byte, len(part)), make(chan error)
	for read := 1; ; read++ {
		if size := firstPartSize << (read / u.partsOfOneSize); len(spare) < size {
			spare = make([]byte, size)
		}
		go func() { sent <- u.send(ctx, part) }()
		next, ended, err := readPart(rest, spare)
		if err := errors.Join(err, <-sent); err != nil {
			return err
		}
		switch {
		case ended && len(next) == 0:
			return nil
		case ended:
			return u.send(ctx, next)
		}
		part, spare = next, part
	}
}

func (u *upload) send(ctx context.Context, part []byte) error {
	ctx, cancel := context.WithTimeout(ctx, partTimeout)
	defer cancel()
	number := len(u.parts) + 1
	// The server checks the MD5, which the request's signature covers.
	options := minio.PutObjectPartOptions{Md5Base64: contentMD5(part), DisableContentSha256: true}
	stored, err := u.core().PutObjectPart(ctx, u.bucket, u.key, u.id, number, bytes.NewReader(part), int64(len(part)), options)
	u.parts = append(u.parts, minio.CompletePart{PartNumber: number, ETag: stored.ETag})
	return err
}

// readPart fills buffer, unless the content ends first. Unlike io.ReadFull, it tells that end from every error.
func readPart(content io.Reader, buffer []byte) (part []byte, ended bool, err error) {
	filled := 0
	for filled < len(buffer) && err == nil {
		var n int
		n, err = content.Read(buffer[filled:])
		filled += n
	}
	if err == io.EOF {
		return buffer[:filled], true, nil
	}
	return buffer[:filled], false, err
}

func contentMD5(content []byte) string {
	sum := md5.Sum(content)
	return base64.StdEncoding.EncodeToString(sum[:])
}
