//go:build long

// Package invoices tests that invoices survive faults in a closing, and what happens to the platform afterwards.
// Each test has a sandbox of its own.
package invoices

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/test/internal/invoiced"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const (
	root = "tenant-root"
	hour = time.Hour

	priceList = `{apiVersion: chandler.io/v1alpha1, kind: PriceList, metadata: {name: default}, spec: {currency: EUR, provider: First,
  prices: [{resourceType: vCPUHours, price: "1"}, {resourceType: LifetimeHours, price: "0"}]}}`
)

func start(t *testing.T) *testenv.Env {
	env := testenv.Start(t, testenv.Options{Without: []string{"console"}})
	env.Apply(t, "", priceList)
	return env
}

// anHourEach returns an hour of one CPU for each of some tenants.
func anHourEach(month invoice.Month, tenants int) (records []chandlerv1.UsageRecord) {
	for i := range tenants {
		records = append(records, invoiced.Pod(fmt.Sprint("tenant-t", i), "a", "cpu=1", month.Start(), hour))
	}
	return records
}

// setCPUPrice returns the command that edits the undated price.
func setCPUPrice(env *testenv.Env, price string) testenv.Cmd {
	return env.KubectlCmd("patch", "pricelist", "default", "--type=json", "-p", `[{"op": "replace", "path": "/spec/prices/0/price", "value": "`+price+`"}]`)
}

// expectAlike checks that a month has one invoice for each tenant, and that they agree with each other.
func expectAlike(t *testing.T, env *testenv.Env, month invoice.Month, tenants int, total string) {
	t.Helper()
	all := invoiced.List(t, env, month)
	seen := map[string]bool{}
	for _, inv := range all {
		if seen[inv.Tenant] || inv.Total != total || inv.Provider != all[0].Provider || !inv.IssuedAt.Equal(&all[0].IssuedAt) {
			t.Fatalf("want one invoice of %s like %+v, got %+v", total, all[0], inv)
		}
		seen[inv.Tenant] = true
	}
	if len(all) != tenants {
		t.Fatalf("%s has %d invoices, want %d", month, len(all), tenants)
	}
	expectEqual(t, "complete", "true", env.Kubectl(t, "get", "closedmonth", month.String(), "-o", "jsonpath={.complete}"))
}

func expectEqual(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
