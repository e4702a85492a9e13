// Package victoria keeps usage records in VictoriaMetrics.
package victoria

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/transport"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// Config says how to reach one store.
type Config struct {
	// URL is the root of a single-node VictoriaMetrics.
	URL string `json:"url,omitempty"`
	// WriteURL and ReadURL take its place for a cluster. They end in /prometheus.
	WriteURL string `json:"writeURL,omitempty"`
	ReadURL  string `json:"readURL,omitempty"`
	// Retention is the store's -retentionPeriod, for a store that does not tell it at URL/metrics.
	Retention string `json:"retention,omitempty"`

	CAFile       string `json:"caFile,omitempty"`
	CertFile     string `json:"certFile,omitempty"`
	KeyFile      string `json:"keyFile,omitempty"`
	Username     string `json:"username,omitempty"`
	PasswordFile string `json:"passwordFile,omitempty"`
	TokenFile    string `json:"tokenFile,omitempty"`
}

// Options are the stores of a process, as its flags give them.
type Options struct {
	// URLs are single-node stores.
	URLs []string
	// ConfigFile holds a list of Configs under the key stores.
	ConfigFile string
}

// Open returns a client for each store. It makes no connection.
func (o Options) Open() ([]*Store, error) {
	var stores []*Store
	for _, address := range o.URLs {
		s, err := New(Config{URL: address})
		if err != nil {
			return nil, fmt.Errorf("--usage-store: %w", err)
		}
		stores = append(stores, s)
	}
	if o.ConfigFile != "" {
		more, err := openFile(o.ConfigFile)
		if err != nil {
			return nil, err
		}
		stores = append(stores, more...)
	}
	for i, s := range stores {
		if slices.ContainsFunc(stores[:i], func(earlier *Store) bool { return earlier.String() == s.String() }) {
			return nil, fmt.Errorf("usage store %s is given twice", s)
		}
	}
	return stores, nil
}

func openFile(path string) ([]*Store, error) {
	docs, err := manifest.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var stores []*Store
	for _, doc := range docs {
		var file struct {
			Stores []Config `json:"stores"`
		}
		if err := doc.Decode(&file); err != nil {
			return nil, err
		}
		for i, config := range file.Stores {
			s, err := New(config)
			if err != nil {
				return nil, fmt.Errorf("%s: stores[%d]: %w", doc.Source, i, err)
			}
			stores = append(stores, s)
		}
	}
	if len(stores) == 0 {
		return nil, fmt.Errorf("%s: stores: at least one is required", path)
	}
	return stores, nil
}

// New returns a client for one store.
func New(c Config) (*Store, error) {
	s := &Store{single: c.URL != ""}
	var err error
	switch {
	case s.single && c.WriteURL+c.ReadURL == "":
		s.write, err = parseURL("url", c.URL)
		s.read = s.write
	case !s.single && c.WriteURL != "" && c.ReadURL != "":
		if s.write, err = parseURL("writeURL", c.WriteURL); err == nil {
			s.read, err = parseURL("readURL", c.ReadURL)
		}
	default:
		err = errors.New("give either url, or both writeURL and readURL")
	}
	if err != nil {
		return nil, err
	}
	if c.Retention != "" {
		if s.retention, err = parseRetention(c.Retention); err != nil {
			return nil, fmt.Errorf("retention: %w", err)
		}
	}
	if s.client, err = newClient(c); err != nil {
		return nil, err
	}
	return s, nil
}

// parseURL keeps the text out of its error, since it may hold a password.
func parseURL(field, text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("%s must look like http://host:8428 or https://host/path, with no query", field)
	}
	return u, nil
}

func newClient(c Config) (*http.Client, error) {
	switch {
	case (c.CertFile == "") != (c.KeyFile == ""):
		return nil, errors.New("certFile and keyFile go together")
	case (c.Username == "") != (c.PasswordFile == ""):
		return nil, errors.New("username and passwordFile go together")
	case c.Username != "" && c.TokenFile != "":
		return nil, errors.New("give either username or tokenFile")
	}
	tls, err := transport.TLSConfigFor(&transport.Config{TLS: transport.TLSConfig{CAFile: c.CAFile, CertFile: c.CertFile, KeyFile: c.KeyFile}})
	if err != nil {
		return nil, fmt.Errorf("caFile, certFile or keyFile: %w", err)
	}
	auth := credentials{Config: c, next: &http.Transport{
		DialContext:           (&net.Dialer{Timeout: 3 * time.Second}).DialContext,
		TLSClientConfig:       tls,
		TLSHandshakeTimeout:   5 * time.Second,
		ResponseHeaderTimeout: 20 * time.Second,
		IdleConnTimeout:       30 * time.Second,
		MaxIdleConnsPerHost:   8,
		DisableCompression:    true,
	}}
	if _, err := auth.secret(); err != nil {
		return nil, err
	}
	return &http.Client{
		Transport:     auth,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// credentials reads its file for each request, so that a Secret can be rotated.
type credentials struct {
	Config
	next http.RoundTripper
}

func (c credentials) secret() (string, error) {
	path := c.PasswordFile + c.TokenFile
	if path == "" {
		return "", nil
	}
	content, err := os.ReadFile(path)
	return strings.TrimRight(string(content), "\r\n"), err
}

func (c credentials) RoundTrip(r *http.Request) (*http.Response, error) {
	secret, err := c.secret()
	if err != nil {
		return nil, err
	}
	r = r.Clone(r.Context())
	if c.Username != "" {
		r.SetBasicAuth(c.Username, secret)
	} else if c.TokenFile != "" {
		r.Header.Set("Authorization", "Bearer "+secret)
	}
	return c.next.RoundTrip(r)
}
