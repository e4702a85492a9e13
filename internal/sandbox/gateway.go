package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"

	"golang.org/x/net/http/httpproxy"

	"github.com/chandler-io/chandler/internal/sandbox/node"
	"github.com/chandler-io/chandler/internal/sandbox/tunnel"
)

// gateway decides where a connection goes, for programs both inside and outside the real node.
// An address of the node's network is never dialled on the machine's, where it would mean something else.
type gateway struct {
	inside, loopback tunnel.Dialer
	// uplink is nil in a sandbox that is offline.
	uplink tunnel.Dialer
}

func (g gateway) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ip, _ := netip.ParseAddr(host)
	switch {
	case node.Holds(host):
		return g.inside(ctx, network, address)
	case host == "localhost" || ip.IsLoopback():
		return g.loopback(ctx, network, address)
	case g.uplink == nil:
		return nil, errors.New("the sandbox is --offline, so it has only the images given with --images")
	}
	return g.uplink(ctx, network, address)
}

// uplink dials from the machine, through the user's own proxy where the settings name one.
func uplink(settings *httpproxy.Config) tunnel.Dialer {
	proxyFor := settings.ProxyFunc()
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		proxy, err := proxyFor(&url.URL{Scheme: "https", Host: address})
		if err != nil {
			return nil, fmt.Errorf("HTTPS_PROXY: %w", err)
		}
		if proxy != nil {
			return tunnel.ThroughURL(proxy)(ctx, network, address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}
