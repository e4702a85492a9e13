package tunnel

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// Serve answers HTTP on a listener until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: dialTimeout}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(listener)
}

// Relay joins each client of a listener to the connection that open returns for it, or hangs up if
// there is none. When ctx ends it closes the listener and every connection.
func Relay(ctx context.Context, listener net.Listener, open func(ctx context.Context, client net.Addr) (net.Conn, error)) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, until some connection ends
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go func() {
			defer client.Close()
			opening, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			target, err := open(opening, client.RemoteAddr())
			if err != nil {
				return
			}
			defer target.Close()
			defer context.AfterFunc(ctx, func() { _, _ = client.Close(), target.Close() })()
			join(client, target)
		}()
	}
}

// join copies both ways until both have ended. A side that has finished sending still gets its answer.
func join(a, b net.Conn) {
	pass := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
			_, _ = to.Close(), from.Close()
		}
	}
	var both sync.WaitGroup
	both.Go(func() { pass(a, b) })
	pass(b, a)
	both.Wait()
}

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}

// bufferedConn is a connection of which a part has already been read into a buffer.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (c bufferedConn) CloseWrite() error          { return closeWrite(c.Conn) }
