package streams

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

func TestATunnelCarriesEveryByteAndOutlastsThePod(t *testing.T) {
	s := newScene(t, "Echo")
	app := s.echo("a", 1)
	address := s.guest(app, "port-forward", ":echo").Start(t).Forwarded(t)

	// One connection that does not read holds up no other.
	stalled := mustConnect(t, address)
	go func() { _, _ = io.CopyN(stalled, rand.NewChaCha8([32]byte{}), 64<<20) }()

	sent, c := make([]byte, 8<<20), mustConnect(t, address)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(sent)
	go func() { _, _ = c.Write(sent) }()
	got := make([]byte, len(sent))
	if _, err := io.ReadFull(c.in, got); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("the echo differs (%v)", err)
	}
	// The end of one direction reaches the pod, and its answer still comes.
	_, err := c.Write([]byte("last words"))
	kinds.Check(t, errors.Join(err, c.CloseWrite()))
	if rest, err := io.ReadAll(c.in); err != nil || string(rest) != "last words" {
		t.Fatalf("after the half-close: %q (%v)", rest, err)
	}

	s.env.Chandler(t, "restart", "echo/a", "-n", s.namespace)
	testenv.Eventually(t, func() error { _, err := connect(t, address); return err })
}

func TestATunnelLeadsOnlyToOwnPods(t *testing.T) {
	s := newScene(t, "Door")
	s.echo("neighbour", 1)
	app := s.echo("a", 1,
		widget.EchoService("to-neighbour", "door-neighbour"),
		`{apiVersion: v1, kind: Service, metadata: {name: to-name}, spec: {type: ExternalName, externalName: door-neighbour, ports: [{port: 80}]}}`,
		`{apiVersion: v1, kind: Service, metadata: {name: by-hand}, spec: {ports: [{port: 80}]}}`)
	neighbour := s.kubectl("get", "pod/door-neighbour-0", "-o", "jsonpath={.status.podIP}")
	s.env.Apply(t, s.namespace, fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4,
  metadata: {name: by-hand, labels: {kubernetes.io/service-name: by-hand}}, ports: [{name: "", port: 7000}], endpoints: [{addresses: [%s]}]}`, neighbour))

	s.awaitEndpoints("to-neighbour", 1)
	for _, service := range []string{"to-neighbour", "to-name", "by-hand"} {
		s.wantText(s.guest(app, "port-forward", ":80", "--service="+service).Fails(t), "Service "+service+" leads elsewhere")
	}
	s.wantText(s.guest(app, "port-forward", ":80", "--service=door-neighbour").Fails(t), `and not "door-neighbour"`)
	s.wantText(s.guest(app, "port-forward", ":7000").Fails(t), `"7000" is not exposed`)

	// A Service that selects both leads to its own.
	s.kubectl("label", "pods", "--all", "both=yes")
	s.kubectl("patch", "service", "door-a", "--type=json", "-p", `[{"op":"replace","path":"/spec/selector","value":{"both":"yes"}}]`)
	s.awaitEndpoints("door-a", 2)
	address := s.guest(app, "port-forward", ":80", "--service=door-a").Start(t).Forwarded(t)
	for range 5 {
		if pod := mustConnect(t, address).pod; pod != "door-a-0" {
			t.Fatalf("it leads to %s", pod)
		}
	}

	// A right to read everything is no right to a tunnel.
	s.kubectl("create", "role", "reader", "--verb=get", "--resource=*.apps.cozystack.io")
	s.kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
	s.awaitRight("reader")
	path := "/apis/apps.cozystack.io/v1alpha1/namespaces/" + s.namespace + "/doors/a/portforward?port=80"
	s.wantText(s.env.KubectlCmd("get", "--raw", path, "--as=reader").Fails(t), "also takes the verb create")
}
