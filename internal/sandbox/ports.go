package sandbox

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

// Ports come from below the range that systems give to outgoing connections, so that none is
// taken while its component restarts.
const firstPort, lastPort = 20000, 32000

// ports hands out free loopback ports by name, and the same ones as last time where it can.
//
// A TCP port cannot be held for a child process. So a sandbox holds the UDP port of the same
// number for as long as it runs, and passes over any that another sandbox holds.
type ports struct {
	previous map[string]int
	taken    map[string]int
	claims   []io.Closer
	// err is set once a port could not be found.
	err error
}

func newPorts(previous map[string]int) *ports {
	return &ports{previous: previous, taken: map[string]int{}}
}

func (p *ports) number(name string) int {
	if port, ok := p.taken[name]; ok {
		return port
	}
	var err error
	for port, try := p.previous[name], 0; try < 200; port, try = firstPort+rand.IntN(lastPort-firstPort), try+1 {
		if err = p.claim(port); err == nil {
			p.taken[name] = port
			return port
		}
	}
	p.err = fmt.Errorf("no free port for %s: %w", name, err)
	return 0
}

func (p *ports) port(name string) string    { return strconv.Itoa(p.number(name)) }
func (p *ports) address(name string) string { return net.JoinHostPort(loopback, p.port(name)) }

func (p *ports) claim(port int) error {
	if port == 0 {
		return errors.New("no port")
	}
	address := net.JoinHostPort(loopback, strconv.Itoa(port))
	claim, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return errors.Join(err, claim.Close())
	}
	p.claims = append(p.claims, claim)
	return listener.Close()
}

func (p *ports) release() {
	for _, claim := range p.claims {
		_ = claim.Close()
	}
}
