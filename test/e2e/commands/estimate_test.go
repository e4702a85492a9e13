package commands

import (
	"testing"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// This sandbox has no usage store.
func TestEstimatesNeedNoMetering(t *testing.T) {
	t.Parallel()
	estimate := env.ChandlerCmd("estimate", "-f", "examples/postgres.yaml", "-n", env.Namespace(t))
	unpriced := estimate.Run(t)
	kinds.Check(t, testenv.Lacking(unpriced.Stdout+unpriced.Stderr, "Total for 730 hours: unknown", "the cluster has no price list"))
	env.Kubectl(t, "apply", "-f", "examples/pricelist.yaml")
	kinds.Check(t, testenv.Lacking(estimate.OK(t), " EUR\n", "It fits the quota"))
}
