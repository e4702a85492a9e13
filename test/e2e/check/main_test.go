// Package check tests Chandler against what real clusters have: admission webhooks, settings of Flux, and
// demands on the server's process. The tests restart components, so none that uses the sandbox is parallel.
package check

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console", "kwok", "kube-scheduler"}}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text string, wants ...string) {
	t.Helper()
	must(t, testenv.Lacking(text, wants...))
}

func wantNoText(t *testing.T, text, unwanted string) {
	t.Helper()
	if strings.Contains(text, unwanted) {
		t.Errorf("want no %q in:\n%s", unwanted, text)
	}
}

// await runs a command until it ends with the code and says all of wants, and returns what it said.
func await(t *testing.T, cmd testenv.Cmd, code int, wants ...string) (output string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		result := cmd.Run(t)
		if output = result.Stdout + result.Stderr; result.Code != code {
			return fmt.Errorf("%s: exit code %d, want %d:\n%s", cmd, result.Code, code, output)
		}
		return testenv.Lacking(output, wants...)
	})
	return output
}

func awaitCheck(t *testing.T, code int, wants ...string) string {
	t.Helper()
	return await(t, env.ChandlerCmd("check"), code, wants...)
}

// restartWith gives a component extra flags until the end of the test.
func restartWith(t *testing.T, component string, flags ...string) {
	t.Helper()
	t.Cleanup(func() {
		env.Restart(t, component)
		awaitAPI(t)
	})
	// A component that refuses the flags must be running again before it can be restarted.
	defer env.SetArgs(t, component)
	env.Restart(t, component, flags...)
	awaitAPI(t)
}

func awaitAPI(t *testing.T) {
	t.Helper()
	await(t, env.KubectlCmd("get", "postgres"), 0)
	await(t, env.ChandlerCmd("usage"), 0)
}

// remove deletes objects at the end of the test.
func remove(t *testing.T, args ...string) {
	t.Cleanup(func() { env.Kubectl(t, append([]string{"delete", "--ignore-not-found", "--timeout=2m"}, args...)...) })
}

// order creates a Postgres in a namespace.
func order(namespace, name string, flags ...string) testenv.Cmd {
	return env.KubectlCmd(append([]string{"create", "-n", namespace, "-f", "-"}, flags...)...).
		Stdin(`{"apiVersion": "apps.cozystack.io/v1alpha1", "kind": "Postgres", "metadata": {"name": "` + name + `"}, "spec": {}}`)
}
