package store

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// requestTries is how often a request is sent before its failure counts. The waits between add up to a few seconds.
const requestTries = 6

// S3Config names a folder of a bucket, and how to get in.
type S3Config struct {
	Endpoint, Region, Bucket, Prefix string
	AccessKeyID, SecretAccessKey     string
	// CA, if set, has the only authorities to trust, in PEM.
	CA []byte
}

type s3 struct {
	client    *minio.Client
	transport *http.Transport
	bucket    string
	// prefix is empty, or ends with a slash.
	prefix string
	// partsOfOneSize is the constant of that name, unless a test has lowered it.
	partsOfOneSize int
}

// OpenS3 returns a bucket as a store. It sends no request, and looks for no credentials but those given.
func OpenS3(config S3Config) (Store, error) {
	endpoint, err := url.Parse(config.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("s3.endpoint: %w", err)
	}
	s := &s3{bucket: config.Bucket, partsOfOneSize: partsOfOneSize}
	if config.Prefix != "" {
		s.prefix = strings.TrimSuffix(config.Prefix, "/") + "/"
	}
	secure := endpoint.Scheme == "https"
	if s.transport, err = minio.DefaultTransport(secure); err != nil {
		return nil, err
	}
	if secure && len(config.CA) > 0 {
		s.transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !s.transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(config.CA) {
			return nil, errors.New("s3.credentialsSecret: its entry ca.crt has no certificate in PEM")
		}
	}
	s.client, err = minio.New(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(config.AccessKeyID, config.SecretAccessKey, ""),
		Secure: secure, Region: config.Region, Transport: s.transport, MaxRetries: requestTries,
	})
	if err != nil {
		return nil, fmt.Errorf("s3.endpoint: %w", err)
	}
	return s, nil
}

func (s *s3) Close() { s.transport.CloseIdleConnections() }

// core has the protocol's own calls, one request each.
func (s *s3) core() minio.Core { return minio.Core{Client: s.client} }

func (s *s3) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	content, _, _, err := s.core().GetObject(ctx, s.bucket, s.prefix+name, minio.GetObjectOptions{})
	return content, s3Error(err)
}

func (s *s3) Size(ctx context.Context, name string) (int64, error) {
	info, err := s.client.StatObject(ctx, s.bucket, s.prefix+name, minio.StatObjectOptions{})
	return info.Size, s3Error(err)
}

func (s *s3) List(ctx context.Context, folder string) ([]File, error) {
	prefix := s.prefix
	if folder != "" {
		prefix += folder + "/"
	}
	var files []File
	var failed error
	// Each channel has to be read to its end, which follows an error at once.
	for object := range s.client.ListObjects(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		failed = errors.Join(failed, object.Err)
		files = append(files, File{Name: strings.TrimPrefix(object.Key, s.prefix), Size: object.Size, Modified: object.LastModified})
	}
	if failed != nil {
		return nil, failed
	}
	for upload := range s.client.ListIncompleteUploads(ctx, s.bucket, prefix, true) {
		failed = errors.Join(failed, upload.Err)
		files = append(files, File{Name: strings.TrimPrefix(upload.Key, s.prefix), Modified: upload.Initiated, Unfinished: true})
	}
	// A list that was cancelled may end without an error.
	return files, errors.Join(failed, ctx.Err())
}

func (s *s3) Remove(ctx context.Context, name string) error {
	if err := s.client.RemoveIncompleteUpload(ctx, s.bucket, s.prefix+name); err != nil {
		return err
	}
	return s.client.RemoveObject(ctx, s.bucket, s.prefix+name, minio.RemoveObjectOptions{})
}

func s3Error(err error) error {
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return ErrNotFound
	}
	return err
}
