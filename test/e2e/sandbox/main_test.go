// Package sandbox tests the sandbox's promises, its simulated nodes, and the stand-in for Flux.
// With CHANDLER_FLUX_BIN the tests of the stand-in run on Flux itself, which keeps the two in agreement.
package sandbox

import (
	"os"
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

var env *testenv.Env

func TestMain(m *testing.M) {
	os.Exit(testenv.Main(m, &env, testenv.Options{Without: []string{"server", "controller", "console", "victoria-metrics"}}))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
