// Package streams tests logs and tunnels on the real node, as users who have no right on pods.
package streams

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

var node = testenv.SharedNode{StandIns: []string{"debian", "postgres"}, Build: widget.EchoImage}

func TestMain(m *testing.M) { os.Exit(node.Close(m.Run())) }

// scene is a kind of its own in a namespace of its own, where the user "guest" has the role use.
type scene struct {
	t         *testing.T
	env       *testenv.Env
	kind      widget.Kind
	namespace string
}

func newScene(t *testing.T, kind string) scene {
	t.Helper()
	t.Parallel()
	env := node.Get(t)
	s := scene{t: t, env: env, kind: widget.Define(t, env, kind, widget.ExposeServices), namespace: env.Namespace(t)}
	env.DescribeOnFailure(t, s.namespace)
	s.kubectl("create", "rolebinding", "guest", "--clusterrole=chandler-use", "--user=guest")
	s.awaitRight("guest")
	return s
}

func (s scene) kubectl(args ...string) string {
	s.t.Helper()
	return s.env.Kubectl(s.t, append([]string{"-n", s.namespace}, args...)...)
}

func (s scene) awaitRight(user string) {
	s.t.Helper()
	testenv.Eventually(s.t, func() error {
		answer := s.env.KubectlCmd("auth", "can-i", "get", s.kind.Definition.Spec.Application.Plural, "--subresource=log", "-n", s.namespace, "--as="+user).Run(s.t)
		return testenv.Lacking(answer.Stdout, "yes")
	})
}

// awaitEndpoints waits until a Service has some ready endpoints. "kubectl wait" fails at once on one that is not listed yet.
func (s scene) awaitEndpoints(service string, want int) {
	s.t.Helper()
	testenv.Eventually(s.t, func() error {
		ready := s.kubectl("get", "endpointslices", "-l", "kubernetes.io/service-name="+service, "-o", "jsonpath={.items[*].endpoints[*].conditions.ready}")
		if got := strings.Count(ready, "true"); got < want {
			return fmt.Errorf("%s has %d ready endpoints, want %d", service, got, want)
		}
		return nil
	})
}

// echo orders an echoing application with a Service of its release's name, and waits until all is exposed.
func (s scene) echo(name string, replicas int, services ...string) apps.App {
	s.t.Helper()
	release := s.kind.Definition.Spec.Release.Prefix + name
	services = append(services, widget.EchoService(release, release))
	app := s.kind.Order(s.t, s.namespace, name, widget.EchoSpec(replicas, services...)).WaitReady(s.t)
	for i := range replicas {
		testenv.Pod{Env: s.env, Namespace: s.namespace, Name: fmt.Sprint(release, "-", i)}.WaitLog(s.t, "hello")
	}
	s.awaitEndpoints(release, replicas)
	return app.Wait(s.t, func(got *appsv1.Application) error {
		if len(got.Status.Resources) != len(services) {
			return fmt.Errorf("it exposes %v", got.Status.Resources)
		}
		return nil
	})
}

// guest returns a command of the guest's for an application.
func (s scene) guest(app apps.App, command string, args ...string) testenv.Cmd {
	return s.env.ChandlerCmd(append([]string{command, strings.ToLower(app.Kind) + "/" + app.Name, "-n", s.namespace, "--as=guest"}, args...)...)
}

func (s scene) wantText(text string, parts ...string) {
	s.t.Helper()
	kinds.Check(s.t, testenv.Lacking(text, parts...))
}

// connection is one to an echo.
type connection struct {
	*net.TCPConn
	in *bufio.Reader
	// pod is the name that it was greeted with.
	pod string
}

func connect(t *testing.T, address string) (connection, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return connection{}, err
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(testenv.DefaultTimeout))
	c := connection{TCPConn: conn.(*net.TCPConn), in: bufio.NewReader(conn)}
	greeting, err := c.in.ReadString('\n')
	c.pod = strings.TrimSpace(greeting)
	return c, err
}

func mustConnect(t *testing.T, address string) connection {
	t.Helper()
	c, err := connect(t, address)
	kinds.Check(t, err)
	return c
}
