package streams

import (
	"fmt"
	"io"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func TestStreamsEndWithTheRight(t *testing.T) {
	s := newScene(t, "Revoked")
	app := s.echo("a", 1)
	const robotName = "robot"
	robot := "--as=system:serviceaccount:" + s.namespace + ":" + robotName
	s.kubectl("create", "serviceaccount", robotName)
	s.kubectl("create", "rolebinding", robotName, "--clusterrole=chandler-use", "--serviceaccount="+s.namespace+":"+robotName)
	s.awaitRight(robot[len("--as="):])

	log, robotLog := s.guest(app, "logs", "-f").Start(t), s.guest(app, "logs", "-f", robot).Start(t)
	forward := s.guest(app, "port-forward", ":80").Start(t)
	open := mustConnect(t, forward.Forwarded(t))
	staying := mustConnect(t, s.env.ChandlerCmd("port-forward", "revoked/a", ":80", "-n", s.namespace).Start(t).Forwarded(t))
	log.Await(t, "hello")
	robotLog.Await(t, "hello")

	s.kubectl("delete", "rolebinding/guest", "serviceaccount/"+robotName)
	s.wantText(log.AwaitFailure(t), "your right to it has ended")
	s.wantText(robotLog.AwaitFailure(t), "your right to it has ended")
	s.wantText(s.guest(app, "logs", robot).Fails(t), "your ServiceAccount does not exist")
	s.wantText(forward.AwaitFailure(t), "your right to it has ended", "forbidden")
	if _, err := io.ReadAll(open.in); err != nil {
		t.Errorf("the open connection has not ended: %v", err)
	}
	fmt.Fprintln(staying, "still here")
	line, err := staying.in.ReadString('\n')
	kinds.Check(t, err)
	s.wantText(line, "still here")
}

func TestANamespaceHasOnlySoManyStreams(t *testing.T) {
	const limit, pods = 64, 2
	s := newScene(t, "Greedy")
	other := s
	other.namespace = s.env.Namespace(t)
	app, otherApp := s.echo("a", pods), other.echo("a", 1)

	log := s.guest(app, "logs", "-f").Start(t)
	log.Await(t, `(?s)hello.*hello`)
	forward := s.guest(app, "port-forward", ":80").Start(t)
	address := forward.Forwarded(t)
	var last connection
	for range limit - pods {
		last = mustConnect(t, address)
	}
	if _, err := connect(t, address); err == nil {
		t.Fatal("one more connection was carried")
	}
	forward.Await(t, "may have 64 streams")
	s.wantText(s.guest(app, "logs").Fails(t), "may have 64 streams")
	s.wantText(s.env.Chandler(t, "logs", "greedy/"+otherApp.Name, "-n", other.namespace), "hello")

	// Each comes back, however its client has gone.
	kinds.Check(t, last.Close())
	testenv.Eventually(t, func() error { return testenv.Lacking(s.guest(app, "logs").Run(t).Stdout, "hello") })
	forward.Stop()
	log.Stop()
	address = s.guest(app, "port-forward", ":80").Start(t).Forwarded(t)
	for range limit {
		testenv.Eventually(t, func() error { _, err := connect(t, address); return err })
	}
}
