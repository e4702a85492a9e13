// Package node tests the sandbox's real node.
package node

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const debian = "docker.io/library/debian:bookworm-slim"

var (
	realNode = testenv.SharedNode{StandIns: []string{"debian"}}
	must     = metered.Must
)

func TestMain(m *testing.M) { os.Exit(realNode.Close(m.Run())) }

// namespace returns the shared sandbox and a new namespace in it.
func namespace(t *testing.T) (*testenv.Env, string) {
	t.Helper()
	env := realNode.Get(t)
	ns := env.Namespace(t)
	env.DescribeOnFailure(t, ns)
	return env, ns
}

// waitSays waits until what a command prints has a text in it.
func waitSays(t *testing.T, cmd testenv.Cmd, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if result := cmd.Run(t); !strings.Contains(result.Stdout+result.Stderr, text) {
			return fmt.Errorf("%s: want %q in:\n%s%s", cmd, text, result.Stdout, result.Stderr)
		}
		return nil
	})
}

// shell runs a script in a pod, where it must succeed.
func shell(t *testing.T, pod testenv.Pod, script string) string {
	t.Helper()
	out, err := pod.Exec(t, "bash", "-c", script)
	must(t, err)
	return out
}
