package https

import (
	"context"
	"crypto/tls"
	"math"
	"net/http"
	"sync"

	"golang.org/x/net/http2"
)

// connections holds a server's HTTP/2 connections.
type connections struct {
	open sync.Map // of *conn
}

// serveHTTP2 has server speak HTTP/2 through connections that can be retired.
func serveHTTP2(server *http.Server, h2 *http2.Server) (*connections, error) {
	if err := http2.ConfigureServer(server, h2); err != nil {
		return nil, err
	}
	all := &connections{}
	server.TLSNextProto[http2.NextProtoTLS] = func(server *http.Server, secured *tls.Conn, handler http.Handler) {
		c := &conn{Conn: secured}
		all.open.Store(c, nil)
		defer all.open.Delete(c)
		options := &http2.ServeConnOpts{Handler: handler, BaseConfig: server}
		// This is how net/http passes on a connection's context.
		if base, ok := handler.(interface{ BaseContext() context.Context }); ok {
			options.Context = base.BaseContext()
		}
		h2.ServeConn(c, options)
	}
	return all, nil
}

// retire tells every client to send its next requests on another connection. Those that it has sent, or is
// sending, are still served. It does not wait for the clients.
func (all *connections) retire() {
	for c := range all.open.Range {
		go c.(*conn).retire() // a client that does not read must not hold up the others
	}
}

// conn is a connection into whose output one extra frame can be put: the first GOAWAY of RFC 9113, section 6.8,
// which refuses no request.
type conn struct {
	*tls.Conn

	mu     sync.Mutex
	output frameTracker
	// owed is true from retire until the frame has been written.
	owed bool
}

func (c *conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.Conn.Write(p)
	c.output.advance(p[:n])
	c.sendIfOwed()
	return n, err
}

func (c *conn) retire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.owed = true
	c.sendIfOwed()
}

func (c *conn) sendIfOwed() {
	if c.owed && c.output.canInsert() {
		c.owed = false
		_ = http2.NewFramer(c.Conn, nil).WriteGoAway(math.MaxInt32, http2.ErrCodeNo, nil) // the server's next write fails too
	}
}
