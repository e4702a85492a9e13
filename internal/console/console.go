// Package console serves the web console. Pages are rendered on the server and work without script.
// Every read and write of a tenant's data is made as the user.
package console

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/console/auth"
	"github.com/chandler-io/chandler/internal/console/directory"
)

// The ways to sign in.
const (
	// AuthLink lends the console's own credentials to whoever has a secret link. It works on loopback only.
	AuthLink = "link"
	// AuthToken takes each user's bearer token from a proxy's header or from a form.
	AuthToken = "token"
)

const minSessionKey = 32

// Options configures a console.
type Options struct {
	Auth, Listen string
	// Group is the API group of application kinds.
	Group string
	// Namespace is where a sign-in by link lands, if the user can see it.
	Namespace string
	// URLFile receives the sign-in link.
	URLFile string
	// SessionKeyFile holds the key of token sessions. Without it they end with the process.
	SessionKeyFile string
}

type console struct {
	Options
	config    *rest.Config
	gate      *auth.Gate
	directory *directory.Directory
	// visible remembers for a moment which namespaces a user may see, and costs what they were told of an application.
	visible, costs *utilcache.LRUExpireCache
}

// Run serves until ctx ends. It calls announce with the address to open once it is listening.
func Run(ctx context.Context, config *rest.Config, opts Options, announce func(address string)) (err error) {
	if err := opts.validate(); err != nil {
		return err
	}
	c := &console{Options: opts, config: rest.CopyConfig(config), visible: utilcache.NewLRUExpireCache(1000), costs: utilcache.NewLRUExpireCache(1000)}
	c.config.QPS = -1 // kube-apiserver's priority and fairness does the limiting, for each user
	listener, err := net.Listen("tcp", opts.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	address, err := c.openGate(listener.Addr().String())
	if err != nil {
		return err
	}
	if c.directory, err = directory.Start(ctx, c.config, opts.Group, opts.Auth == AuthLink); err != nil {
		return err
	}
	announce(address)
	return serve(ctx, listener, c.routes())
}

func (o Options) validate() error {
	host, _, err := net.SplitHostPort(o.Listen)
	switch {
	case err != nil:
		return fmt.Errorf("--listen: %w", err)
	case o.Auth != AuthLink && o.Auth != AuthToken:
		return fmt.Errorf("--auth %q: must be link or token", o.Auth)
	case o.Auth == AuthLink && !auth.IsLoopback(host):
		return fmt.Errorf("--listen %s: a console that acts as your kubeconfig listens on loopback only; use --auth token to serve others", o.Listen)
	case o.Auth == AuthLink && o.SessionKeyFile != "":
		return errors.New("--session-key-file: needs --auth token")
	case o.Auth == AuthToken && o.URLFile != "":
		return errors.New("--url-file: there is no sign-in link with --auth token")
	}
	return nil
}

// openGate returns the address to announce. A link that goes to a file stays out of the log.
func (c *console) openGate(hostPort string) (string, error) {
	origin := "http://" + hostPort
	if c.Auth == AuthToken {
		key, err := sessionKey(c.SessionKeyFile)
		if err != nil {
			return "", fmt.Errorf("--session-key-file: %w", err)
		}
		c.gate = auth.NewTokenGate(key)
		return origin, nil
	}
	link, secret, err := auth.Link(origin+signInPath, c.URLFile)
	if err != nil {
		return "", fmt.Errorf("--url-file: %w", err)
	}
	_, port, _ := net.SplitHostPort(hostPort)
	c.gate = auth.NewLinkGate(secret, port)
	if c.URLFile != "" {
		return origin + " (the sign-in link is in " + c.URLFile + ")", nil
	}
	return link, nil
}

func sessionKey(path string) ([]byte, error) {
	if path == "" {
		return []byte(rand.Text() + rand.Text()), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	key, err := io.ReadAll(io.LimitReader(file, 4096))
	if err != nil {
		return nil, err
	}
	key = bytes.TrimSpace(key)
	if len(key) < minSessionKey {
		return nil, fmt.Errorf("%s has %d bytes, and a key needs at least %d", path, len(key), minSessionKey)
	}
	return key, nil
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: requestTimeout, WriteTimeout: 2 * requestTimeout, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
