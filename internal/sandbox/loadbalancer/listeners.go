package loadbalancer

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/chandler-io/chandler/internal/sandbox/tunnel"
)

// portShift is added to a port that cannot be had: one below 1024, or one that a program holds on every address.
const portShift = 10000

// route is all that a listener depends on. When any of it changes, the listener is replaced.
type route struct {
	service   types.UID
	clusterIP string
	port      int32
	// allowed holds the Service's loadBalancerSourceRanges, with spaces between.
	allowed string
}

func routeOf(service *corev1.Service, port int32) route {
	return route{service.UID, service.Spec.ClusterIP, port, strings.Join(service.Spec.LoadBalancerSourceRanges, " ")}
}

func (r route) allows(client netip.Addr) bool {
	for text := range strings.FieldsSeq(r.allowed) {
		if prefix, err := netip.ParsePrefix(text); err == nil && prefix.Contains(client) {
			return true
		}
	}
	return r.allowed == ""
}

type listener struct {
	port  int32
	close func()
}

// listeners are the open ports. They close when ctx ends.
type listeners struct {
	ctx     context.Context
	dial    tunnel.Dialer
	byRoute map[route]listener
}

func newListeners(ctx context.Context, dial tunnel.Dialer) *listeners {
	return &listeners{ctx: ctx, dial: dial, byRoute: map[route]listener{}}
}

// keepOnly closes the listeners that none of these Services has a use for.
func (l *listeners) keepOnly(services []corev1.Service) {
	wanted := map[route]bool{}
	for _, service := range services {
		for _, port := range service.Spec.Ports {
			if port.Protocol == corev1.ProtocolTCP {
				wanted[routeOf(&service, port.Port)] = true
			}
		}
	}
	for r, open := range l.byRoute {
		if !wanted[r] {
			open.close()
			delete(l.byRoute, r)
		}
	}
}

// open makes a Service's port answer at an address, unless it does already, and returns the port that it has there.
func (l *listeners) open(service *corev1.Service, address netip.Addr, port int32) (int32, error) {
	r := routeOf(service, port)
	if open, ok := l.byRoute[r]; ok {
		return open.port, nil
	}
	socket, err := net.Listen("tcp", fmt.Sprintf("%s:%d", address, port))
	if err != nil {
		var shiftedErr error
		socket, shiftedErr = net.Listen("tcp", fmt.Sprintf("%s:%d", address, port+portShift))
		if shiftedErr != nil {
			return 0, errors.Join(err, shiftedErr)
		}
		port += portShift
	}
	ctx, cancel := context.WithCancel(l.ctx)
	l.byRoute[r] = listener{port: port, close: func() {
		cancel()
		_ = socket.Close() // at once, since its successor may want the port
	}}
	go tunnel.Relay(ctx, socket, func(ctx context.Context, client net.Addr) (net.Conn, error) {
		if !r.allows(client.(*net.TCPAddr).AddrPort().Addr().Unmap()) {
			return nil, errors.New("not among the source ranges")
		}
		return l.dial(ctx, "tcp", fmt.Sprintf("%s:%d", r.clusterIP, r.port))
	})
	return port, nil
}
