package status

import (
	"fmt"
	"testing"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/internal/testenv/widget"
)

// Flux has four workers, and would wait five minutes for each stuck order. Every wait of this test is shorter than
// that, so it fails if one is held. BenchmarkStuckNeighbours has the times.
func TestStuckOrdersHoldNobodyUp(t *testing.T) {
	t.Parallel()
	k := widget.Define(t, env, "Crowd")
	var tenants, stuck []apps.App
	for i := range 5 {
		tenants = append(tenants, apps.Order(t, env, "Tenant", "tenant-root", fmt.Sprint("crowd", i), "{}"))
	}
	for i := range 20 {
		stuck = append(stuck, k.Order(t, "tenant-"+tenants[i%5].WaitReady(t).Name, fmt.Sprint("a", i), "{cpu: 900k}"))
	}
	for _, app := range stuck {
		widget.Await(t, app, appsv1.PhaseFailed, "Unschedulable")
	}
	k.Order(t, env.Namespace(t), "sound", "{}").WaitReady(t)
	stuck[0].Edit(t, "{cpu: 10m}").WaitReady(t)
	stuck[1].Delete(t)

	// More tenants go at once than there are workers, and each needs workers for what is inside.
	for _, app := range tenants {
		kinds.Check(t, env.Client.Delete(t.Context(), app.Object(t, "")))
	}
	for _, app := range tenants {
		env.Kubectl(t, "wait", "--for=delete", "--timeout=2m", "namespace/tenant-"+app.Name)
	}
}
