package sandbox

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"time"
)

const loopback = "127.0.0.1"

// Ports come from below the range that systems give to outgoing connections, so that none is
// taken while its component restarts.
const firstPort, lastPort = 20000, 32000

var errListening = errors.New("something listens there")

// ports hands out free loopback ports by name, and the same ones as last time where it can.
//
// A TCP port cannot be held for a child process. So a sandbox holds the UDP port of the same
// number for as long as it runs, and passes over any that another sandbox holds.
type ports struct {
	previous map[string]int
	taken    map[string]int
	claims   []io.Closer
	// patientUntil is how long to wait for the last run's ports, which a killed sandbox's processes hold until they exit.
	patientUntil time.Time
	// err is set once a port could not be found.
	err error
}

func newPorts(previous map[string]int) *ports {
	return &ports{previous: previous, taken: map[string]int{}, patientUntil: time.Now().Add(5 * time.Second)}
}

func (p *ports) number(name string) int {
	if port, ok := p.taken[name]; ok {
		return port
	}
	port := p.previous[name]
	err := p.claim(port)
	for errors.Is(err, errListening) && time.Now().Before(p.patientUntil) {
		time.Sleep(50 * time.Millisecond)
		err = p.claim(port)
	}
	for try := 0; err != nil && try < 200; try++ {
		port = firstPort + rand.IntN(lastPort-firstPort)
		err = p.claim(port)
	}
	if err != nil {
		p.err = fmt.Errorf("no free port for %s: %w", name, err)
		return 0
	}
	p.taken[name] = port
	return port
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
		return errors.Join(errListening, err, claim.Close())
	}
	p.claims = append(p.claims, claim)
	return listener.Close()
}

func (p *ports) release() {
	for _, claim := range p.claims {
		_ = claim.Close()
	}
}
