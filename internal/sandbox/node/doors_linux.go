package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/chandler-io/chandler/internal/sandbox/tunnel"
)

// clusterDNS asks the node's CoreDNS, whatever the machine's resolv.conf says.
var clusterDNS = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(Address, "53"))
}}

// openDoors serves the way in, and passes two of the node's ports on to the way out, until ctx ends.
// apiServer is kube-apiserver's address on the machine.
func openDoors(ctx context.Context, apiServer string, health http.Handler) error {
	socket := filepath.Join(home, inSocket)
	removeErr := os.RemoveAll(socket)
	in, inErr := net.Listen("unix", socket)
	api, apiErr := net.Listen("tcp4", fmt.Sprintf(":%d", APIPort))
	pulls, pullsErr := net.Listen("tcp", pullProxy)
	if err := errors.Join(removeErr, inErr, apiErr, pullsErr); err != nil {
		return err
	}
	proxy := tunnel.Proxy(dialInside)
	go tunnel.Serve(ctx, in, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == ReadyPath {
			health.ServeHTTP(w, r)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	go tunnel.Relay(ctx, api, func(ctx context.Context, _ net.Addr) (net.Conn, error) {
		return tunnel.Through(dialOut, nil)(ctx, "tcp", apiServer)
	})
	go tunnel.Relay(ctx, pulls, func(ctx context.Context, _ net.Addr) (net.Conn, error) { return dialOut(ctx) })
	return nil
}

func dialOut(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(home, outSocket))
}

func dialInside(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	if net.ParseIP(host) == nil {
		host = qualified(host)
	}
	return (&net.Dialer{Resolver: clusterDNS}).DialContext(ctx, network, net.JoinHostPort(host, port))
}
