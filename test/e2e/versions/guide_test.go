package versions

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

// guideStep matches a block of commands, and the output that the guide shows for it.
var guideStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)\n```)?")

// TestGuide runs the commands of the guide as they are written, while a client keeps reading the objects.
func TestGuide(t *testing.T) {
	t.Parallel()
	shell := need.Program(t, "sh")
	charts := env.ChartRepository(t, env.Namespace(t))
	charts.AddPath(t, testenv.RepoPath("examples/upgrade/chart-1"))
	charts.AddPath(t, testenv.RepoPath("examples/upgrade/chart-2"))
	env.Apply(t, "tenant-root", fmt.Sprintf(
		"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: queues}, spec: {url: %q, interval: 1m}}", charts.URL))
	guide, err := os.ReadFile(testenv.RepoPath("docs/upgrading-a-kind.md"))
	must(t, err)
	steps := guideStep.FindAllStringSubmatch(string(guide), -1)
	if len(steps) != 6 {
		t.Fatalf("the guide has %d steps", len(steps))
	}

	scratch := t.TempDir()
	queues := objects{t, "apps.cozystack.io", "queues", "Queue", "tenant-root"}
	for i, step := range steps {
		stop, version := func() {}, "v1beta1"
		if i >= 4 { // clients move along with the manifests
			version = "v1"
		}
		if i > 0 {
			stop = queues.keepReading(version, 2)
		}
		out := env.Command(shell, "-ec", step[1]).Env("TMPDIR=" + scratch).OK(t)
		stop()
		wantText(t, out, step[2])
	}
	queues.want("v1", "orders", "spec: {replicas: 3, storage: {size: 10Gi}}")
	wantText(t, env.Kubectl(t, "get", "-n", "tenant-root", "queues.v1.apps.cozystack.io", "mail", "-o", "jsonpath={.status.version}"), "2.0.0")
}

// keepReading lists the objects over and over until stop is called. Each list must succeed and be complete.
func (o objects) keepReading(version string, count int) (stop func()) {
	ctx, cancel := context.WithCancel(o.t.Context())
	done, resource := make(chan struct{}), o.in(version)
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			list, err := resource.List(ctx, metav1.ListOptions{})
			if err != nil && ctx.Err() == nil {
				o.t.Errorf("listing %s: %v", version, err)
			} else if err == nil && len(list.Items) != count {
				o.t.Errorf("%s lists %d objects", version, len(list.Items))
			}
		}
	}()
	stop = func() { cancel(); <-done }
	o.t.Cleanup(stop)
	return stop
}
