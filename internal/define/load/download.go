package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	repo "helm.sh/helm/v4/pkg/repo/v1"
	"k8s.io/client-go/transport"
)

const (
	// MaxDownload is the largest index, archive or schema that is downloaded, in bytes.
	MaxDownload = 128 << 20
	// downloadTimeout bounds each request.
	downloadTimeout = 2 * time.Minute
)

// Download reads a document over HTTP or HTTPS.
func Download(ctx context.Context, address string) ([]byte, error) {
	return download(ctx, address, &repo.Entry{}, nil)
}

// asStored is the header of a request for an archive. Some servers call its own compression a Content-Encoding, which
// Go would undo unless the request names an encoding.
var asStored = http.Header{"Accept-Encoding": {"identity"}}

// download uses a repository's certificates, and its password where the address is on the same host.
func download(ctx context.Context, address string, entry *repo.Entry, header http.Header) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("not a valid URL") // the parser's error would repeat any password
	}
	maps.Copy(req.Header, header)
	home, err := url.Parse(entry.URL)
	sameHost := err == nil && home.Scheme == req.URL.Scheme && home.Host == req.URL.Host
	if entry.Username != "" && (sameHost || entry.PassCredentialsAll) {
		req.SetBasicAuth(entry.Username, entry.Password)
	}
	client, err := newClient(ctx, entry)
	if err != nil {
		return nil, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", withoutCredentials(address), resp.Status)
	}
	return io.ReadAll(resp.Body)
}

func newClient(ctx context.Context, entry *repo.Entry) (*http.Client, error) {
	base, err := transport.New(&transport.Config{UserAgent: "chandler", TLS: transport.TLSConfig{
		CAFile: entry.CAFile, CertFile: entry.CertFile, KeyFile: entry.KeyFile,
		Insecure: entry.InsecureSkipTLSVerify && entry.CAFile == "",
	}})
	if err != nil {
		return nil, err
	}
	return &http.Client{Transport: bounded{ctx, base}, Timeout: downloadTimeout}, nil
}

// bounded limits the size of responses. It also ends requests with ctx, as Helm's registry client takes none.
type bounded struct {
	ctx  context.Context
	next http.RoundTripper
}

func (b bounded) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(req.Context())
	context.AfterFunc(b.ctx, cancel)
	resp, err := b.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	if resp.ContentLength > MaxDownload {
		_ = resp.Body.Close()
		return nil, errTooLarge
	}
	resp.Body = &boundedBody{ReadCloser: resp.Body}
	return resp, nil
}

var errTooLarge = fmt.Errorf("the download is larger than the limit of %d MiB", MaxDownload>>20)

type boundedBody struct {
	io.ReadCloser
	read int
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += n; b.read > MaxDownload {
		return 0, errTooLarge
	}
	return n, err
}
