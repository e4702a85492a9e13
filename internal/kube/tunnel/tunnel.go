// Package tunnel carries one TCP connection over a WebSocket, for both ends of the portforward subresource.
//
// A binary message is data, and an empty one says that its sender has no more. A text message says why the
// connection has failed. Kubernetes' own protocol for pods is not offered to tenants: it multiplexes with SPDY, whose
// reader queues hundreds of frames of up to 16 MiB each, and one slow connection there stalls all the others.
package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"k8s.io/client-go/rest"
	kubewebsocket "k8s.io/client-go/transport/websocket"
	"k8s.io/streaming/pkg/httpstream"
)

// Protocol is the WebSocket subprotocol.
const Protocol = "v1.portforward.chandler.io"

const (
	// pingPeriod keeps proxies from closing an idle connection.
	pingPeriod = 20 * time.Second
	// farewell is how long the last messages may take.
	farewell = 2 * time.Second
	// maxFailure is the most bytes of a text message that are read.
	maxFailure = 4 << 10
	bufferSize = 32 << 10
)

// Failure is the other end's reason for ending a connection.
type Failure string

func (f Failure) Error() string { return string(f) }

// Conn is one end of a tunnel. One goroutine may read while others write.
type Conn struct {
	socket  *websocket.Conn
	message io.Reader
	// hadData is set once the current message has proved not to be empty.
	hadData bool
	writing sync.Mutex
	closed  chan struct{}
	close   func() error
}

func newConn(socket *websocket.Conn) *Conn {
	c := &Conn{socket: socket, closed: make(chan struct{})}
	c.close = sync.OnceValue(func() error {
		close(c.closed)
		return socket.Close()
	})
	return c
}

// OpenSocket opens a WebSocket to kube-apiserver. If that refuses, the error is its status.
func OpenSocket(ctx context.Context, config *rest.Config, address *url.URL, protocol string) (*websocket.Conn, error) {
	transport, holder, err := kubewebsocket.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	socket, err := kubewebsocket.Negotiate(transport, holder, request, protocol)
	if refusal, ok := errors.AsType[*httpstream.UpgradeFailureError](err); ok {
		return nil, refusal.Cause
	}
	return socket, err
}

// Dial opens the client's end.
func Dial(ctx context.Context, config *rest.Config, address *url.URL) (*Conn, error) {
	socket, err := OpenSocket(ctx, config, address, Protocol)
	if err != nil {
		return nil, err
	}
	return newConn(socket), nil
}

// IsRequested reports whether a request asks for a WebSocket.
func IsRequested(req *http.Request) bool { return websocket.IsWebSocketUpgrade(req) }

// Accept opens the server's end. If it fails, it has answered the request.
func Accept(w http.ResponseWriter, req *http.Request) (*Conn, error) {
	upgrader := websocket.Upgrader{Subprotocols: []string{Protocol}, ReadBufferSize: bufferSize, WriteBufferSize: bufferSize}
	socket, err := upgrader.Upgrade(w, req, nil)
	if err != nil {
		return nil, err
	}
	c := newConn(socket)
	go c.ping()
	return c, nil
}

func (c *Conn) ping() {
	ticker := time.NewTicker(pingPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if c.socket.WriteControl(websocket.PingMessage, nil, time.Time{}) != nil {
				_ = c.Close()
			}
		case <-c.closed:
			return
		}
	}
}

// Read returns io.EOF once the other end has no more data, and a Failure if it has given up.
func (c *Conn) Read(p []byte) (int, error) {
	for {
		if c.message == nil {
			if err := c.nextMessage(); err != nil {
				return 0, err
			}
		}
		n, err := c.message.Read(p)
		c.hadData = c.hadData || n > 0
		if errors.Is(err, io.EOF) && c.hadData {
			c.message, err = nil, nil
		}
		if n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
	}
}

func (c *Conn) nextMessage() error {
	kind, message, err := c.socket.NextReader()
	if err != nil {
		return fmt.Errorf("the tunnel has broken: %w", err)
	}
	if kind == websocket.TextMessage {
		text, _ := io.ReadAll(io.LimitReader(message, maxFailure)) // a part of the reason is better than none
		return Failure(text)
	}
	c.message, c.hadData = message, false
	return nil
}

// Drain discards what still comes, and returns when the other end has gone.
func (c *Conn) Drain() {
	for {
		if _, _, err := c.socket.NextReader(); err != nil {
			return
		}
	}
}

func (c *Conn) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if err := c.send(websocket.BinaryMessage, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *Conn) send(kind int, content []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.socket.WriteMessage(kind, content)
}

// CloseWrite says that there is no more data.
func (c *Conn) CloseWrite() error { return c.send(websocket.BinaryMessage, nil) }

// Fail tells the other end why the connection ends, if that takes it in time, and closes it.
func (c *Conn) Fail(reason error) {
	timer := time.AfterFunc(farewell, func() { _ = c.Close() })
	defer timer.Stop()
	_ = c.send(websocket.TextMessage, []byte(reason.Error()))
	_ = c.Close()
}

// Closed tells of Close, and at the server's end of a client that has gone while nobody was reading.
func (c *Conn) Closed() <-chan struct{} { return c.closed }

// Close ends the connection at once, and with it any read or write.
func (c *Conn) Close() error { return c.close() }
