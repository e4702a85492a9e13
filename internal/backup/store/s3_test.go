package store

import (
	"bytes"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chandler-io/chandler/test/s3server"
)

// front is an HTTPS proxy before a server, which notes the size of each part of an upload.
type front struct {
	*httptest.Server
	mu    sync.Mutex
	parts []int64
}

func startFront(t *testing.T, endpoint string) *front {
	target, err := url.Parse(endpoint)
	must(t, err)
	f, proxy := &front{}, httputil.NewSingleHostReverseProxy(target)
	f.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("partNumber") {
			f.mu.Lock()
			f.parts = append(f.parts, r.ContentLength)
			f.mu.Unlock()
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(f.Close)
	return f
}

func (f *front) takeParts() (parts []int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	parts, f.parts = f.parts, nil
	return parts
}

func openS3(t *testing.T, config S3Config) Store {
	s, err := OpenS3(config)
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestS3(t *testing.T) {
	plain := S3Config{
		Endpoint: s3server.Start(t).Endpoint, Bucket: s3server.Bucket, Prefix: "a/b",
		AccessKeyID: s3server.AccessKeyID, SecretAccessKey: s3server.SecretAccessKey,
	}
	front, secure := startFront(t, plain.Endpoint), plain
	secure.Endpoint, secure.CA = front.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})

	t.Run("HTTP", func(t *testing.T) { testStore(t, openS3(t, plain)) })
	t.Run("HTTPS", func(t *testing.T) { testStore(t, openS3(t, secure)) })

	t.Run("a wrong key", func(t *testing.T) {
		config := plain
		config.SecretAccessKey = "wrong"
		if _, err := openS3(t, config).Size(t.Context(), "file"); err == nil || errors.Is(err, ErrNotFound) {
			t.Errorf("a refusal gives %v, which must not pass for a missing file", err)
		}
	})

	t.Run("a wrong authority", func(t *testing.T) {
		config := secure
		config.CA = nil
		if _, err := openS3(t, config).Size(t.Context(), "file"); err == nil || !strings.Contains(err.Error(), "unknown authority") {
			t.Errorf("without the authority: %v", err)
		}
		config.CA = []byte("no certificate")
		if _, err := OpenS3(config); err == nil || !strings.Contains(err.Error(), "ca.crt") {
			t.Errorf("with a text in its place: %v", err)
		}
	})

	t.Run("growing parts", func(t *testing.T) {
		s := openS3(t, secure)
		s.(*s3).partsOfOneSize = 2
		const first = firstPartSize
		want := []int64{first, first, 2 * first, 2 * first, 4 * first, 1}
		content := make([]byte, 10*first+1)
		_, _ = rand.Read(content)
		front.takeParts()
		must(t, s.Put(t.Context(), "large", bytes.NewReader(content), 1<<30))
		if got := front.takeParts(); !slices.Equal(got, want) {
			t.Errorf("the parts have %v bytes, want %v", got, want)
		}
		file, err := s.Get(t.Context(), "large")
		must(t, err)
		got, err := io.ReadAll(file)
		must(t, errors.Join(err, file.Close()))
		if !bytes.Equal(got, content) {
			t.Errorf("%d other bytes came back", len(got))
		}
	})
}
