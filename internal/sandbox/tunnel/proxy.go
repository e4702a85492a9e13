// Package tunnel carries TCP connections across the edge of a network namespace, as an HTTP proxy and its client.
package tunnel

import (
	"bufio"
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"
)

// dialTimeout bounds the opening of a tunnel. One that is open has no time limit.
const dialTimeout = 30 * time.Second

// Dialer opens a connection, as net.Dialer's DialContext does.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Proxy returns an HTTP proxy that reaches its targets through dial.
func Proxy(dial Dialer) http.Handler {
	plain := &httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			refuse(w, err)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			connect(w, r, dial)
		} else {
			plain.ServeHTTP(w, r)
		}
	})
}

func connect(w http.ResponseWriter, r *http.Request, dial Dialer) {
	ctx, cancel := context.WithTimeout(r.Context(), dialTimeout)
	defer cancel()
	target, err := dial(ctx, "tcp", r.Host)
	if err != nil {
		refuse(w, err)
		return
	}
	defer target.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err == nil {
		join(bufferedConn{client, buffered.Reader}, target)
	}
}

// refuse puts the cause in the status line, which is all that Go's clients report of a proxy's refusal.
func refuse(w http.ResponseWriter, cause error) {
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	oneLine := strings.Join(strings.Fields(cause.Error()), " ")
	fmt.Fprintf(client, "HTTP/1.1 502 %s\r\nConnection: close\r\nContent-Length: 0\r\n\r\n", oneLine)
}

// RequireLogin lets only requests with this proxy login pass.
func RequireLogin(login *url.Userinfo, next http.Handler) http.Handler {
	want := []byte(authorization(login))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), want) != 1 {
			w.Header().Set("Proxy-Authenticate", `Basic realm="sandbox"`)
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func authorization(login *url.Userinfo) string {
	password, _ := login.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password))
}

// Through returns a Dialer that asks a proxy for its connections. login may be nil.
func Through(proxy func(context.Context) (net.Conn, error), login *url.Userinfo) Dialer {
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		conn, err := proxy(ctx)
		if err != nil {
			return nil, err
		}
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		reader, err := requestTunnel(conn, address, login)
		if err != nil {
			_ = conn.Close()
			return nil, err
		}
		return bufferedConn{conn, reader}, nil
	}
}

// ThroughURL is Through for the proxy at an http:// address.
func ThroughURL(proxy *url.URL) Dialer {
	return Through(func(ctx context.Context) (net.Conn, error) {
		if proxy.Scheme != "http" {
			return nil, fmt.Errorf("proxy %s: only http:// proxies can be used", proxy.Redacted())
		}
		address := proxy.Host
		if proxy.Port() == "" {
			address += ":80"
		}
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}, proxy.User)
}

// requestTunnel returns a reader of what the target sends, some of which may have come with the proxy's answer.
func requestTunnel(conn net.Conn, address string, login *url.Userinfo) (*bufio.Reader, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if login != nil {
		request.Header.Set("Proxy-Authorization", authorization(login))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_, cause, _ := strings.Cut(response.Status, " ")
		return nil, errors.New(cause)
	}
	return reader, nil
}
