package tunnel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func proxyTo(t *testing.T, dial Dialer) *url.URL {
	t.Helper()
	listener := listen(t)
	go Serve(t.Context(), listener, Proxy(dial))
	return &url.URL{Scheme: "http", Host: listener.Addr().String()}
}

// greeter speaks first, as MySQL does, and repeats what it was sent only once its client has finished sending.
func greeter(t *testing.T) string {
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "hello ")
			sent, _ := io.ReadAll(conn)
			_, _ = conn.Write(sent)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// relayTo chains a relay and two proxies, as a load balancer's connections are. It returns the relay's address.
func relayTo(ctx context.Context, t *testing.T, target string) string {
	dial := ThroughURL(proxyTo(t, ThroughURL(proxyTo(t, new(net.Dialer).DialContext))))
	listener := listen(t)
	go Relay(ctx, listener, func(ctx context.Context, _ net.Addr) (net.Conn, error) { return dial(ctx, "tcp", target) })
	return listener.Addr().String()
}

func TestEveryByteArrivesAndSoDoesTheEndOfSending(t *testing.T) {
	address := relayTo(t.Context(), t, greeter(t))
	for _, size := range []int{0, 1, 4096, 4097, 3 << 20} {
		sent := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
		conn, err := net.Dial("tcp", address)
		must(t, err)
		_, err = conn.Write(sent)
		must(t, errors.Join(err, closeWrite(conn)))
		got, err := io.ReadAll(conn)
		must(t, errors.Join(err, conn.Close()))
		if !bytes.Equal(got, append([]byte("hello "), sent...)) {
			t.Errorf("sent %d bytes, and got %d others", size, len(got))
		}
	}
}

func TestARelayThatEndsHangsUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	conn, err := net.Dial("tcp", relayTo(ctx, t, greeter(t)))
	must(t, err)
	defer conn.Close()
	_, err = io.ReadFull(conn, make([]byte, len("hello ")))
	must(t, err)
	cancel()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the connection is still open")
	}
}

func TestARefusalReachesEveryKindOfClientOnOneLine(t *testing.T) {
	proxy := proxyTo(t, func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("no way\r\nX-Out: here")
	})
	const want = "no way X-Out: here"
	if _, err := ThroughURL(proxy)(t.Context(), "tcp", "a.invalid:1"); fmt.Sprint(err) != want {
		t.Errorf("a Dialer got %v", err)
	}
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	for _, address := range []string{"http://a.invalid", "https://a.invalid"} {
		response, err := client.Get(address)
		if err == nil {
			err = errors.Join(errors.New(response.Status), response.Body.Close())
		}
		if !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s got %v", address, err)
		}
	}
}

func TestPlainHTTPPassesWithoutTheLogin(t *testing.T) {
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s%s [%s]", r.Host, r.URL, r.Header.Get("Proxy-Authorization"))
	}))
	defer origin.Close()
	login := url.UserPassword("me", "secret")
	proxy := httptest.NewServer(RequireLogin(login, Proxy(func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, origin.Listener.Addr().String())
	})))
	defer proxy.Close()
	for user, want := range map[*url.Userinfo]string{login: "200 charts.svc/index.yaml?a=b []", url.UserPassword("me", "secre"): "407 ", nil: "407 "} {
		transport := &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), User: user})}
		response, err := (&http.Client{Transport: transport}).Get("http://charts.svc/index.yaml?a=b")
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, errors.Join(err, response.Body.Close()))
		if got := fmt.Sprint(response.StatusCode, " ", string(body)); got != want {
			t.Errorf("as %v: got %q, want %q", user, got, want)
		}
	}
}
