// Package kube makes clients for a cluster, and reads long lists in pages.
package kube

import (
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube/scheme"
)

// discoveryTimeout is client-go's default, which it applies only to an HTTP client that it makes itself.
const discoveryTimeout = 32 * time.Second

var sharedScheme = sync.OnceValue(scheme.New)

// Clients are the clients of one cluster and one user. They share their connections, and cache no objects.
// They have no rate limit: callers bound their own concurrency, and kube-apiserver's priority and fairness
// does the rest.
type Clients struct {
	// Config is what the clients were made from. Copy it before changing it.
	Config *rest.Config
	// HTTP sends the user's credentials with any request.
	HTTP *http.Client
	// Client knows the Go types of package scheme.
	Client    client.WithWatch
	Dynamic   dynamic.Interface
	Metadata  metadata.Interface
	Discovery *discovery.DiscoveryClient
}

// NewClients leaves config unchanged, and sends no request.
func NewClients(config *rest.Config) (*Clients, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	config.ContentType = "" // each client chooses: protobuf for built-in kinds, JSON for the others
	if config.UserAgent == "" {
		// kube-apiserver names the field manager after it.
		config.UserAgent = rest.DefaultKubernetesUserAgent()
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Clients{Config: config, HTTP: httpClient}
	if c.Client, err = client.NewWithWatch(config, client.Options{Scheme: sharedScheme(), HTTPClient: httpClient}); err != nil {
		return nil, err
	}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	if c.Metadata, err = metadata.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	// Most discovery calls take no context, so only a timeout can end them.
	timed := *httpClient
	if timed.Timeout == 0 {
		timed.Timeout = discoveryTimeout
	}
	if c.Discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, &timed); err != nil {
		return nil, err
	}
	return c, nil
}

// NewClient is NewClients for a caller that needs only Clients.Client.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	c, err := NewClients(config)
	if err != nil {
		return nil, err
	}
	return c.Client, nil
}
