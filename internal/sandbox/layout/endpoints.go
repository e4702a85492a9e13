package layout

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Endpoints maps a component, or a further listener such as "catalog", to its address.
type Endpoints map[string]Endpoint

// Endpoint is a loopback listener.
type Endpoint struct {
	URL string `json:"url"`
	// ReadyPath answers 200 when the component is ready.
	ReadyPath string `json:"readyPath,omitempty"`
}

// Prober asks components whether they are ready.
type Prober struct{ client *http.Client }

// NewProber returns a prober that presents the administrator's certificate, which etcd demands.
func NewProber(d Dir) (*Prober, error) {
	cert, err := tls.LoadX509KeyPair(d.Path("pki", "admin.crt"), d.Path("pki", "admin.key"))
	if err != nil {
		return nil, err
	}
	return &Prober{client: &http.Client{
		Timeout: 10 * time.Second,
		Transport: &http.Transport{
			DisableKeepAlives: true,
			// Like the kubelet's probes, these do not verify the peer: the server's CA is the controller's to choose.
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true, Certificates: []tls.Certificate{cert}},
		},
	}}, nil
}

// Ready returns nil when the endpoint is ready, and otherwise why it is not.
func (p *Prober) Ready(ctx context.Context, e Endpoint) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.URL+e.ReadyPath, nil)
	if err != nil {
		return err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 2<<10))
		return fmt.Errorf("%s: %s: %s", request.URL, response.Status, body)
	}
	return nil
}
