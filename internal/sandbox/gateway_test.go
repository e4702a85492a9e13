package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/http/httpproxy"

	"github.com/chandler-io/chandler/internal/sandbox/tunnel"
)

// naming returns a Dialer that connects to nothing, and fails with its name.
func naming(name string) tunnel.Dialer {
	return func(_ context.Context, _, address string) (net.Conn, error) {
		return nil, errors.New(name + " " + address)
	}
}

func TestTheGatewayKeepsTheNodesAddressesOffTheMachine(t *testing.T) {
	online := gateway{inside: naming("inside"), loopback: naming("loopback"), uplink: naming("uplink")}
	offline := gateway{inside: online.inside, loopback: online.loopback}
	for way, hosts := range map[string][]string{
		"inside": {"10.240.0.1", "10.244.3.7", "10.96.0.1", "::ffff:10.96.0.1", "db.shop.svc", "DB.Shop.SVC.", "db.shop.svc.cluster.local",
			"db-0.db.shop.svc.cluster.local."},
		"loopback": {"localhost", "127.0.0.1", "127.80.3.1", "::1"},
		"uplink":   {"registry.invalid", "192.0.2.1", "svc", "db.svc.invalid", "notcluster.local"},
	} {
		for _, host := range hosts {
			address := net.JoinHostPort(host, "443")
			want := way + " " + address
			if _, err := online.dial(t.Context(), "tcp", address); fmt.Sprint(err) != want {
				t.Errorf("got %q, want %q", err, want)
			}
			if way == "uplink" {
				want = "the sandbox is --offline"
			}
			if _, err := offline.dial(t.Context(), "tcp", address); !strings.HasPrefix(fmt.Sprint(err), want) {
				t.Errorf("offline: got %q, want %q", err, want)
			}
		}
	}
}

func TestTheUplinkUsesTheUsersProxy(t *testing.T) {
	login := url.UserPassword("me", "p@ss")
	proxy := httptest.NewServer(tunnel.RequireLogin(login, tunnel.Proxy(naming("the proxy was asked for"))))
	defer proxy.Close()
	dial := uplink(&httpproxy.Config{HTTPSProxy: fmt.Sprintf("http://%s@%s", login, proxy.Listener.Addr())})
	if _, err := dial(t.Context(), "tcp", "registry.invalid:443"); fmt.Sprint(err) != "the proxy was asked for registry.invalid:443" {
		t.Errorf("got %v", err)
	}
	conn, err := uplink(&httpproxy.Config{})(t.Context(), "tcp", proxy.Listener.Addr().String())
	if err != nil {
		t.Fatalf("with no proxy: %v", err)
	}
	_ = conn.Close()
}
