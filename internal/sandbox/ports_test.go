package sandbox

import (
	"fmt"
	"net"
	"testing"
	"time"
)

func TestPortsAreNeverSharedAndAreKeptWhereFree(t *testing.T) {
	first := newPorts(nil)
	defer first.release()
	for i := range 20 {
		first.number(fmt.Sprint(i))
	}
	// Nothing listens on the first sandbox's ports, as when its components restart.
	second := newPorts(first.taken)
	defer second.release()
	for name, port := range first.taken {
		if got := second.number(name); got == port || got == 0 {
			t.Errorf("%s got port %d beside a sandbox that has %d", name, got, port)
		}
	}

	first.release()
	stranger, err := net.Listen("tcp", first.address("0"))
	if err != nil {
		t.Fatal(err)
	}
	defer stranger.Close()
	dying, err := net.Listen("tcp", first.address("1"))
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(200*time.Millisecond, func() { _ = dying.Close() })
	again := newPorts(first.taken)
	defer again.release()
	if again.number("1") != first.number("1") || again.number("0") == first.number("0") {
		t.Errorf("had %v, and with the port of 0 taken got %v", first.taken, again.taken)
	}
}
