// Package order tests the main job with Flux running: the stand-in, or Flux's own controllers when
// CHANDLER_FLUX_BIN is set.
package order

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"console"}}))
}

// kubectl runs the real one in a namespace. Its arguments are separated by spaces.
type kubectl struct {
	*testing.T
	namespace string
}

func (k kubectl) command(args string) testenv.Cmd {
	return env.KubectlCmd(append([]string{"-n", k.namespace}, strings.Fields(args)...)...)
}

func (k kubectl) run(args string) string {
	k.Helper()
	return k.command(args).OK(k)
}

func (k kubectl) expect(args, want string) {
	k.Helper()
	if got := k.run(args); !strings.Contains(got, want) {
		k.Errorf("kubectl %s: want %q in:\n%s", args, want, got)
	}
}

func (k kubectl) awaitNone(resources string) {
	k.Helper()
	testenv.Eventually(k, func() error {
		if left := k.run("get -o name " + resources); left != "" {
			return fmt.Errorf("still there:\n%s", left)
		}
		return nil
	})
}

// TestOrderPostgres is the README's first screen.
func TestOrderPostgres(t *testing.T) {
	t.Parallel()
	k := kubectl{t, "tenant-root"}
	k.run("apply -f examples/postgres.yaml")
	k.run("wait --for=condition=Ready postgres/db --timeout=3m")
	k.expect("get helmrelease postgres-db -o jsonpath={.status.history[0].status}", "deployed")
	k.expect("get pods -o name", "pod/postgres-db-primary-0\npod/postgres-db-replica-0\n")
	if got := strings.Fields(k.run("get apps")); !slices.Equal(got[:6], []string{"NAME", "READY", "AGE", "VERSION", "STATUS", "REASON"}) || got[7] != "True" {
		t.Errorf("kubectl get apps: %q", got)
	}

	k.expect("api-resources --api-group=apps.cozystack.io", "postgreses")
	k.expect("explain postgres.spec", "replicas\t<integer>")
	if crds := k.run("get crd -o name"); strings.Contains(crds, "apps.cozystack.io") {
		t.Errorf("an application kind has a CRD:\n%s", crds)
	}

	k.awaitEvents("describe applicationdefinition postgres", "Seeded", "Accepted", "Established")
	k.awaitEvents("describe apiservice v1alpha1.apps.cozystack.io", "Created")

	example, err := os.ReadFile(testenv.RepoPath("examples/postgres.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	withReplicas := func(replicas string) testenv.Cmd {
		return k.command("apply -f -").Stdin(strings.Replace(string(example), "replicas: 2", "replicas: "+replicas, 1))
	}
	if refusal := withReplicas("many").Fails(t); !strings.Contains(refusal, "spec.replicas") {
		t.Errorf("the refusal does not name the field: %s", refusal)
	}
	withReplicas("3").OK(t)
	k.run("wait --for=condition=Ready postgres/db --timeout=3m")
	k.expect("get helmrelease postgres-db -o jsonpath={.status.history[0].version}", "2")
	k.expect("get pods -o name", "pod/postgres-db-replica-1")

	k.run(`patch helmrelease postgres-db --type=merge -p {"spec":{"values":{"replicas":1}}}`)
	k.expect("get postgres db -o jsonpath=<{.spec.replicas}>", "<1>")
	k.expect("get postgres -o jsonpath=<{.items[0].spec.replicas}>", "<1>")

	k.run("delete postgres/db --timeout=3m")
	k.awaitNone("helmreleases,statefulsets,pods,services,secrets")
}
