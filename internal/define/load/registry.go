package load

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
)

func fromRegistry(ctx context.Context, req Request) (*helmchart.Chart, Origin, error) {
	address, err := url.Parse(req.Chart)
	if err != nil || address.User != nil {
		return nil, Origin{}, errors.New("not a reference such as oci://host/path/name; for a password, use helm registry login")
	}
	name, digest, _ := strings.Cut(address.Path, "@")
	name, _, _ = strings.Cut(name, ":")
	origin := Origin{URL: "oci://" + address.Host + name, Digest: digest}

	httpClient, err := newClient(ctx, &repo.Entry{})
	if err != nil {
		return nil, Origin{}, err
	}
	watch := &loginWatch{next: httpClient.Transport}
	httpClient.Transport = watch
	data, tag, err := pull(req, address, httpClient)
	if errors.Is(err, http.ErrSchemeMismatch) {
		err = fmt.Errorf("%w; give --plain-http for a registry without TLS", err)
	}
	if err != nil {
		return nil, Origin{}, err
	}
	origin.Tag, origin.Private = tag, watch.used.Load()
	chart, err := fromArchive(data)
	return chart, origin, err
}

// pull returns the archive and its tag. Credentials are those of "helm registry login", then Docker's.
func pull(req Request, address *url.URL, httpClient *http.Client) (archive []byte, tag string, err error) {
	options := []registry.ClientOption{
		registry.ClientOptHTTPClient(httpClient),
		registry.ClientOptEnableCache(true),
		registry.ClientOptCredentialsFile(os.Getenv("HELM_REGISTRY_CONFIG")),
	}
	if req.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, "", err
	}
	if _, address, err = client.ValidateReference(req.Chart, req.Version, address); err != nil {
		return nil, "", err
	}
	pulled, err := client.Pull(address.Host + "/" + strings.TrimPrefix(address.Path, "/"))
	if err != nil {
		return nil, "", err
	}
	name, _, _ := strings.Cut(address.Path, "@")
	_, tag, _ = strings.Cut(name, ":")
	return pulled.Chart.Data, strings.ReplaceAll(tag, "+", "_"), nil // a tag cannot hold a plus
}

// loginWatch notices a password being sent. Public registries hand out tokens without one.
type loginWatch struct {
	next http.RoundTripper
	used atomic.Bool
}

func (w *loginWatch) RoundTrip(req *http.Request) (*http.Response, error) {
	if _, _, sent := req.BasicAuth(); sent {
		w.used.Store(true)
	}
	return w.next.RoundTrip(req)
}
