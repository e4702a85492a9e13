package forecast

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"sigs.k8s.io/yaml"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/report"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEstimate(t *testing.T) {
	prices, err := report.NewPrices(chandlerv1.PriceListSpec{Prices: []chandlerv1.Price{
		{ResourceType: "vCPUHours", Price: "1"},
		{ResourceType: "vCPUHours", Price: "3", Kind: "other"},
		{ResourceType: "PersistentVolumeGBHours", Price: "0.1", Class: "fast"},
		{ResourceType: "LoadBalancerHours", Price: "0.01"},
		{ResourceType: "LifetimeHours", Price: "0"},
		{ResourceType: "PlanMonths", Price: "9", Kind: "site", Type: "S"},
	}})
	must(t, err)
	terms := Terms{Prices: prices, VCPURatio: decimal.NewFromInt(10), DefaultClass: "fast", Start: time.Unix(1.8e9, 0)}
	const web = `[{type: web, count: "2", cpu: "'100m'", storage: "'1G'"}]`
	for name, c := range map[string]struct {
		reserves, plan    string
		paused, suspended bool
		want, note        string
	}{
		"pods and volumes":         {reserves: web, want: "{1606 false []}"},
		"paused":                   {reserves: web, paused: true, want: "{146 false []}", note: "ordered paused"},
		"a monitor's own kind":     {reserves: `[{kind: other, type: web, cpu: "'100m'"}]`, want: "{2190 false []}"},
		"no price":                 {reserves: `[{type: web, count: "0", loadBalancers: "2"}]`, want: "{14.6 true [IPAddressHours]}", note: "leaves out IPAddressHours"},
		"nothing":                  {reserves: `[{type: web, count: "0"}]`, want: "{0 false []}"},
		"no reserves":              {reserves: "[]", want: "{ true []}", note: "has no reserves"},
		"reserves that fail":       {reserves: "[{type: web, cpu: self.cpu}]", want: "{ true []}", note: "no such key"},
		"a plan":                   {reserves: web, plan: "S", want: "{9 false []}"},
		"a plan, suspended":        {reserves: web, plan: "S", suspended: true, want: "{9 false []}", note: "no longer suspended"},
		"a plan alone":             {reserves: "[]", plan: "S", want: "{9 false []}"},
		"a plan, paused":           {reserves: web, plan: "S", paused: true, want: "{146 false []}"},
		"a plan alone, paused":     {reserves: "[]", plan: "S", paused: true, want: "{ true []}"},
		"a plan that has no price": {reserves: web, plan: "XL", want: "{0 true [PlanMonths]}"},
		"an unknown plan":          {reserves: web, plan: cozyv1.UnknownPlan, want: "{1606 true [PlanMonths]}"},
	} {
		def := &cozyv1.ApplicationDefinition{}
		must(t, yaml.UnmarshalStrict([]byte(`{metadata: {name: site}, spec: {application: {kind: Site, plural: sites},
  release: {chartRef: {kind: OCIRepository, name: site}}, reserves: `+c.reserves+"}}"), def))
		kind, problems := definition.Compile(def, definition.Platform{})
		must(t, problems.ToAggregate())
		hr, err := release.Write(release.Blank(&kind.Settings, "ns", "a"), kind, release.Edit{Version: kind.StorageVersion, Paused: &c.paused})
		must(t, err)
		hr, err = release.SetSuspended(hr, kind, c.suspended)
		must(t, err)
		release.Plan{}.Named(c.plan, terms.Start).Store(hr)
		got := terms.Estimate(hr, kind)
		if fmt.Sprint(got.Cost) != c.want || !strings.Contains(fmt.Sprint(got.Notes), c.note) {
			t.Errorf("%s: got %v and %q, want %s and %q", name, got.Cost, got.Notes, c.want, c.note)
		}
		if got := (Terms{Start: terms.Start}).Estimate(hr, kind); got.MonthlyCost != "" || !got.Incomplete {
			t.Errorf("%s: got %v without a price list", name, got.Cost)
		}
	}
}
