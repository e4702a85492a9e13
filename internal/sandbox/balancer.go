package sandbox

import (
	"context"
	"io"
	"net"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

// front names the port that clients of a role use in place of a Service: a balancer's, or the only replica's own.
func (s *sandbox) front(port string) string {
	if s.Replicas > 1 {
		return port + "-service"
	}
	return port
}

// backend is one replica behind a balancer.
type backend struct {
	address string
	health  layout.Endpoint
}

// balance spreads connections over a role's ready replicas, as a Service would, until ctx ends.
func (s *sandbox) balance(ctx context.Context, role, port string) error {
	if s.Replicas == 1 {
		return nil
	}
	var backends []backend
	for replica := 1; replica <= s.Replicas; replica++ {
		backends = append(backends, backend{s.ports.address(replicaName(port, replica)), s.endpoints[replicaName(role, replica)]})
	}
	listener, err := net.Listen("tcp", s.ports.address(s.front(port)))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for turn := 0; ctx.Err() == nil; turn++ {
			if conn, err := listener.Accept(); err == nil {
				go s.forward(ctx, conn, backends, turn)
			}
		}
	}()
	return nil
}

// forward joins conn to the first ready backend, counting from turn.
func (s *sandbox) forward(ctx context.Context, conn net.Conn, backends []backend, turn int) {
	defer conn.Close()
	for i := range backends {
		b := backends[(turn+i)%len(backends)]
		if s.prober.Ready(ctx, b.health) != nil {
			continue
		}
		upstream, err := net.Dial("tcp", b.address)
		if err != nil {
			continue
		}
		go func() {
			_, _ = io.Copy(upstream, conn)
			_ = upstream.Close()
		}()
		_, _ = io.Copy(conn, upstream)
		return
	}
}
