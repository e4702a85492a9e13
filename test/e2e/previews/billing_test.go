package previews

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/catalog"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/values"
	"github.com/chandler-io/chandler/test/internal/metered"
	"github.com/chandler-io/chandler/test/internal/quoted"
	"github.com/chandler-io/chandler/test/internal/reserved"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func reservations(t *testing.T, kind, spec string) []reserves.Reservation {
	t.Helper()
	defs, err := catalog.Definitions(metered.System)
	metered.Must(t, err)
	def := defs[slices.IndexFunc(defs, func(d *cozyv1.ApplicationDefinition) bool { return d.Spec.Application.Kind == kind })]
	compiled, errs := definition.Compile(def, definition.Platform{})
	metered.Must(t, errs.ToAggregate())
	tree, err := values.Parse(kinds.JSON(t, spec))
	metered.Must(t, err)
	found, err := compiled.Reserves.Evaluate(tree)
	metered.Must(t, err)
	return found
}

func TestEachSpecConformsAndIsBilledAsQuoted(t *testing.T) {
	admin := newTenant(t, "spread")
	const external = "external: true, allowFrom: [203.0.113.0/24, '2001:db8::/32']"
	// Later ones use the disks of earlier ones.
	orders := []struct{ kind, name, spec string }{
		{"Kafka", "plain", "{}"},
		{"Kafka", "one", "{replicas: 1, resources: {cpu: '0.25', memory: 1.5Gi}, size: '2e9', topics: [{name: '1e3'}]}"},
		{"Kafka", strings.Repeat("k", 32), "{replicas: 5, storageClass: other, resources: {cpu: 100m}, externalNames: [k.example.com, 203.0.113.1], " + external +
			", users: [{name: " + strings.Repeat("u", 24) + "}, {name: 'no'}], topics: [{name: " + strings.Repeat("T_", 100) + ", readers: ['no'], cleanup: compact}]}"},
		{"VMDisk", "blank", "{}"},
		{"VMDisk", "iso", "{source: {url: 'https://example.com/a.iso?b={{c}}&d=\"'}, size: 1.5Ti, storageClass: other}"},
		{"VMDisk", "packed", "{source: {url: 'docker://example.com/disks/a:1'}}"},
		{"VMDisk", strings.Repeat("d", 46), "{source: {disk: blank}, size: 11G}"},
		{"VMInstance", "plain", "{disks: [{name: blank}]}"},
		{"VMInstance", "no", "{disks: [{name: packed, bus: sata}, {name: iso, bus: cdrom}], firmware: uefi, resources: {cpu: 3, memory: 1.1G}, " +
			"ports: [{port: 53}, {port: 53, protocol: UDP}], " + external + "}"},
		{"VirtualMachine", "plain", "{sshKeys: [" + sshKey + "]}"},
		{"VirtualMachine", strings.Repeat("v", 38), "{source: {machine: plain}, size: 30Gi, storageClass: other, resources: {memory: 1.5Gi}, " +
			"disks: [{name: " + strings.Repeat("d", 46) + "}], " + external + "}"},
	}
	env.Apply(t, "", quoted.PriceList)
	estimates := map[string]billingv1.Estimate{}
	for _, o := range orders {
		app := apps.App{Env: env, Kind: o.kind, Namespace: admin.Namespace, Name: o.name}
		estimates[app.Release()] = quoted.Ask(t, app, o.spec)
		conforms(t, admin.Create(t, o.kind, o.name, o.spec))
		reserved.WantWorkloads(t, operate(t, app), reservations(t, o.kind, o.spec))
	}
	const machines = `{machines: [{name: n1, mac: "02:00:00:00:00:09", address: 192.0.2.99/24}]}`
	metal := apps.App{Env: env, Kind: "BootBox", Namespace: admin.Namespace, Name: "metal"}
	estimates[metal.Release()] = quoted.Ask(t, metal, machines)
	apps.Order(t, env, metal.Kind, metal.Namespace, metal.Name, machines).WaitReady(t)

	report := quoted.WantBill(t, env, admin.Namespace, estimates)
	var billed []string
	for _, consumer := range report.Consumers {
		billed = append(billed, consumer.Kind+"/"+consumer.Type)
	}
	slices.Sort(billed)
	const want = "[kafka/operator kafka/server virtualmachine/disk virtualmachine/machine vmdisk/disk vminstance/machine]"
	if got := fmt.Sprint(slices.Compact(billed)); got != want {
		t.Errorf("the bill has %s, want %s", got, want)
	}
}
