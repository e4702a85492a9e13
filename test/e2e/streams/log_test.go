package streams

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

func TestLogsComeFromOwnPodsAlone(t *testing.T) {
	s := newScene(t, "Talker")
	// One stranger has the application's labels and Helm's marks, as a chart's podLabels and podAnnotations could give it.
	s.env.Apply(t, s.namespace, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: stranger}
spec:
  selector: {matchLabels: {who: stranger}}
  template:
    metadata:
      labels: {who: stranger, app: talker-a, app.kubernetes.io/managed-by: Helm, helm.toolkit.fluxcd.io/name: talker-a}
      annotations: {meta.helm.sh/release-name: talker-a, meta.helm.sh/release-namespace: %s}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: main, image: "docker.io/library/debian:bookworm-slim", command: [sh, -c, "echo secret; exec sleep infinity"]}]`, s.namespace))
	app := s.echo("a", 2)
	testenv.Eventually(t, func() error {
		return testenv.Lacking(s.env.KubectlCmd("logs", "-n", s.namespace, "deployment/stranger").Run(t).Stdout, "secret")
	})

	const both = "[talker-a-0/main] hello from talker-a-0\n[talker-a-1/main] hello from talker-a-1\n"
	if got := s.guest(app, "logs").OK(t); got != both {
		t.Errorf("got %q, want %q", got, both)
	}
	if got := s.guest(app, "logs", "--tail=0").OK(t); got != "" {
		t.Errorf("--tail=0: got %q", got)
	}
	s.wantText(s.guest(app, "logs", "--since=1h", "--timestamps", "-c", "main").OK(t), "Z hello from talker-a-1")
	s.wantText(s.guest(app, "logs", "-c", "other").Fails(t), `none of those pods has one called "other"`)
	s.wantText(s.guest(app, "logs", "--previous").Fails(t), "none of its containers has been restarted")
	s.wantText(s.env.KubectlCmd("logs", "-n", s.namespace, "talker-a-0", "--as=guest").Fails(t), "forbidden")

	// A followed log goes on with the container after a crash, and ends with the application.
	followed := s.guest(app, "logs", "-f").Start(t)
	followed.Await(t, `(?s)hello.*hello`)
	testenv.Pod{Env: s.env, Namespace: s.namespace, Name: "talker-a-1"}.Crash(t)
	followed.Await(t, `(?s)hello from talker-a-1.*hello from talker-a-1`)
	if got := s.guest(app, "logs", "--previous").OK(t); got != "[talker-a-1/main] hello from talker-a-1\n" {
		t.Errorf("--previous: got %q", got)
	}
	app.Delete(t)
	output := followed.AwaitFailure(t)
	s.wantText(output, "the application has been deleted")
	if strings.Count(output, "hello") != 3 || strings.Contains(output, "secret") {
		t.Errorf("want each start once, and nothing of the stranger's:\n%s", output)
	}
}
